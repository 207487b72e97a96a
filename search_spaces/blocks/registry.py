"""Blocks by name."""

import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from torch import nn
from ultralytics.nn.modules import SPPF, C2f, C3k2

from search_spaces.bridge import HEAD
from search_spaces.errors import UserError
from search_spaces.pickling import adopt, stable

# A stage block stands in place of a C3k2, and a pooling block in place of the SPPF.
Slot = Literal["stage", "pooling"]


@dataclass(frozen=True)
class Block:
    slot: Slot
    build: Callable[..., nn.Module]  # Takes the input and output channels, then its options.
    options: tuple[str, ...] = ()
    stock: bool = False
    own: bool = False  # A user's.


BLOCKS = {
    "C3k2": Block("stage", C3k2, stock=True),
    "SPPF": Block("pooling", SPPF, stock=True),
}
_OTHER_LAYERS = ("Conv", "Concat", "C2PSA", "Detect", HEAD)


def register[Class: type[nn.Module]](name: str, slot: Slot) -> Callable[[Class], Class]:
    """Let spaces name a block. Its keyword-only arguments say which choices affect it."""
    if not isinstance(name, str) or slot not in ("stage", "pooling"):
        raise UserError('expected @register("Name", "stage") or @register("Name", "pooling").')
    taken = [*_OTHER_LAYERS, *(each for each in BLOCKS if not BLOCKS[each].own or each != name)]
    if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII):
        raise UserError(
            f"{name!r}: a block's name is a letter, then up to 39 letters, digits or _."
        )
    if name.lower() in map(str.lower, taken):
        raise UserError(f"the name {name} is taken. Register the block under another.")

    def add(cls: Class) -> Class:
        parameters = inspect.signature(cls).parameters.values()
        options = tuple(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)
        own = not cls.__module__.startswith(f"{__package__}.")
        BLOCKS[name] = Block(slot, cls, options, own=own)
        if not own:
            return stable(cls)
        if issubclass(cls, C2f):  # Ultralytics' exporter puts this in the place of `forward`.
            cls.forward_split = cls.forward  # type: ignore[method-assign]
        adopt(sys.modules[cls.__module__])
        return cls

    return add
