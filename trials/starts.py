"""Starting weights as a run keeps them. Reading these needs no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from search_spaces.design import Design


@dataclass(frozen=True)
class Start:
    """A checkpoint as a run keeps it, beside a file of its tensors by role."""

    name: str
    digest: Annotated[str, StringConstraints(pattern="^[0-9a-f]+$")]  # Part of a file's name.
    width: float
    classes: tuple[str, ...]
    blocks: dict[str, str]  # By role.
    joins: dict[str, int]  # For a layer that follows a Concat, the channels of its first part.


@dataclass(frozen=True)
class StartingWeights:
    start: Start
    file: Path


def nearest(starts: Sequence[Start], design: Design) -> Start:
    """By the ratio of widths. Of two as near, the wider, which fills every layer."""
    width = design.choices["width"]
    return min(starts, key=lambda each: (round(abs(math.log(each.width / width)), 9), -each.width))
