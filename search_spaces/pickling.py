"""The one module path under which our classes are pickled into `.pt` files.

Ultralytics pip-installs whatever module a checkpoint names and cannot import, unless the name is
below its own. This path and the class names in it are a file format: never change them.
"""

import importlib
import sys
from types import FunctionType, ModuleType
from typing import Any

MODULE = "ultralytics.steelnas"
OWN = "own_"  # Before the names of a user's classes, which may be the same as ours.

_classes: dict[str, Any] = {}
_adopted: list[ModuleType] = []


def stable[Class: type](cls: Class) -> Class:
    """Pickle `cls` under the stable path, wherever its source lives."""
    cls.__module__ = MODULE
    _classes[cls.__name__] = cls
    return cls


def adopt(module: ModuleType) -> None:
    """From the next call of `classes`, pickle all that a user's module defines under the path."""
    _adopted.append(module)


def publish() -> None:
    """Make the stable path importable."""
    module = ModuleType(MODULE)
    vars(module)["__getattr__"] = _find
    sys.modules[MODULE] = module


def classes() -> dict[str, Any]:
    """Every class under the stable path, by name."""
    importlib.import_module("search_spaces.blocks")
    importlib.import_module("search_spaces.criterion")
    for module in _adopted:
        for each in vars(module).values():
            if isinstance(each, type | FunctionType) and each.__module__ == module.__name__:
                each.__module__, each.__qualname__ = MODULE, OWN + each.__name__
                _classes[each.__qualname__] = each
    _adopted.clear()
    return _classes


def _find(name: str) -> Any:
    # Tools that scan every module ask for `__file__` and the like: that must import nothing.
    if name.startswith("_") or name not in classes():
        raise AttributeError(name)
    return _classes[name]
