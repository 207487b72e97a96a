"""A dataset as the rest of the product sees it: checked, cleaned and split."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


@dataclass(frozen=True)
class DataOptions:
    """What the user said about the data, as typed on the command line."""

    path: Path
    split: str | None = None
    group: str | None = None
    rename: tuple[str, ...] = ()
    resplit: bool = False


class Box(NamedTuple):
    """A class index, and corners as fractions of the upright image's width and height."""

    label: int
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class LabelledImage:
    name: str  # Unique: the POSIX path below the dataset's root.
    path: Path
    width: int
    height: int
    boxes: tuple[Box, ...]
    split: Split
    group: int  # Images with one source, or nearly the same pixels, share a number.


@dataclass(frozen=True)
class Finding:
    """Something in the data that the user should know about."""

    kind: str
    message: str
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dataset:
    name: str
    format: str
    classes: tuple[str, ...]
    images: tuple[LabelledImage, ...]  # Sorted by name. Scored splits repeat no training image.
    grey: bool  # No image has colour.
    findings: tuple[Finding, ...]
    digest: str  # Of the pixels, labels and split: the same wherever the folder is.
    # Images of the user's scored splits that repeat an earlier split's. They are not in `images`.
    unscored: tuple[LabelledImage, ...] = ()
    root: Path | None = None  # The folder that the images' names start from.
    own_splits: tuple[Split, ...] = ()  # The scored splits that are the user's, and not ours.

    def part(self, split: Split) -> tuple[LabelledImage, ...]:
        return tuple(image for image in self.images if image.split == split)
