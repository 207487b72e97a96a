"""Blocks by name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from torch import nn
from ultralytics.nn.modules import SPPF, C3k2

from search_spaces.pickling import stable

# A stage block stands in place of a C3k2, and a pooling block in place of the SPPF.
Slot = Literal["stage", "pooling"]
_Module = TypeVar("_Module", bound=type[nn.Module])


@dataclass(frozen=True)
class Block:
    slot: Slot
    build: Callable[..., nn.Module]  # Takes the input and output channels, then its options.
    options: tuple[str, ...] = ()
    stock: bool = False


BLOCKS = {
    "C3k2": Block("stage", C3k2, stock=True),
    "SPPF": Block("pooling", SPPF, stock=True),
}


def register(name: str, slot: Slot) -> Callable[[_Module], _Module]:
    """Let spaces name a block. Its keyword-only arguments say which choices affect it."""

    def add(cls: _Module) -> _Module:
        parameters = inspect.signature(cls).parameters.values()
        options = tuple(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)
        BLOCKS[name] = Block(slot, cls, options)
        return stable(cls)

    return add
