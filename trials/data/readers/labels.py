"""What every reader returns: labels as the files state them, not yet checked against images."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from search_spaces.errors import UserError
from trials.data.dataset import Finding, Split
from trials.data.limits import MAX_BOXES_PER_IMAGE
from trials.data.tree import File, Tree

type Corners = tuple[float, float, float, float]


class Mark(NamedTuple):
    class_name: str
    corners: Corners  # Left, top, right, bottom.
    place: str  # Within its file, such as "line 3".


@dataclass(frozen=True)
class Labels:
    """What one file says about one image."""

    source: File
    marks: tuple[Mark, ...]
    in_pixels: bool = True  # Otherwise fractions of the image.
    size: tuple[float, float] | None = None  # The width and height that the file states.
    size_place: str = ""


@dataclass
class Reading:
    labels: dict[File, Labels]  # By image. Images that are not here count as defect-free.
    classes: Sequence[str] = ()  # In the order that the data declares, if it does.
    # By image, where lists or settings give the split. None leaves it to the folders' names.
    splits: dict[File, set[Split]] | None = None
    left_out: set[File] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)


class Reader(NamedTuple):
    format: str
    main_suffixes: tuple[str, ...]
    labelled_stems: Callable[[Tree], set[str]]  # A quick look: which images have such labels.
    read: Callable[[Tree], Reading]


def number(value: object, place: str) -> float:
    """A finite number, whether the file has it as a number or as text."""
    try:
        if isinstance(value, str | int | float) and math.isfinite(result := float(value)):
            return result
    except ValueError, OverflowError:
        pass
    if value is None or value == "":
        raise UserError(f"{place}: a number is missing.")
    if isinstance(value, list | dict):
        raise UserError(f"{place}: expected one number.")
    hint = " Write decimals with a point, and no commas." if "," in str(value) else ""
    raise UserError(f"{place}: {str(value)[:40]!r} is not a number.{hint}")


def stated_size(width: object, height: object, place: str) -> tuple[float, float] | None:
    """Tools that could not open the image write 0 or nothing, which says nothing of its size."""
    if not width or not height:
        return None
    size = number(width, place), number(height, place)
    return size if min(size) > 0 else None


def enclosing(coordinates: Sequence[float]) -> Corners:
    """The box around the points x1, y1, x2, y2, ..."""
    xs, ys = coordinates[0::2], coordinates[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def check_box_count(count: int, place: object) -> None:
    if count > MAX_BOXES_PER_IMAGE:
        raise UserError(f"{place}: more than the limit of {MAX_BOXES_PER_IMAGE:,} boxes per image.")
