"""The one module path under which our classes are pickled into `.pt` files.

Ultralytics pip-installs whatever module a checkpoint names and cannot import, unless the name is
below its own. This path and the class names in it are a file format: never change them.
"""

import importlib
import sys
from types import ModuleType
from typing import Any, TypeVar

MODULE = "ultralytics.steelnas"

_Class = TypeVar("_Class", bound=type)
_classes: dict[str, type] = {}


def stable(cls: _Class) -> _Class:
    """Pickle `cls` under the stable path, wherever its source lives."""
    cls.__module__ = MODULE
    _classes[cls.__name__] = cls
    return cls


def publish() -> None:
    """Make the stable path importable."""
    module = ModuleType(MODULE)
    vars(module)["__getattr__"] = _find
    sys.modules[MODULE] = module


def classes() -> dict[str, type]:
    """Every class under the stable path, by name."""
    importlib.import_module("search_spaces.blocks")
    importlib.import_module("search_spaces.criterion")
    return _classes


def _find(name: str) -> Any:
    # Tools that scan every module ask for `__file__` and the like: that must import nothing.
    if name.startswith("_") or name not in classes():
        raise AttributeError(name)
    return _classes[name]
