"""What training and scoring report. Reading these needs no torch."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trials.files import replacing


@dataclass(frozen=True)
class Score:
    map50: float
    standard_error: float  # From the finite set of images alone. Seeds add noise of their own.
    per_class: tuple[float | None, ...]  # None for a class with no labelled box.
    confidence: float  # The threshold with the best F1 over all classes.


@dataclass(frozen=True)
class Update:
    """News of a trial. A score or a failure ends it."""

    done: float  # The share of the schedule.
    seconds: float
    loss: float | None = None
    score: Score | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Detections:
    """A row per detection, and the number of labelled boxes that they are judged by."""

    image: NDArray[np.int32]
    label: NDArray[np.int32]
    confidence: NDArray[np.float32]
    corners: NDArray[np.float32]  # Fractions of the image itself, without its padding.
    hit: NDArray[np.bool_]
    labelled: NDArray[np.int32]  # (images, classes)

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            np.savez_compressed(scratch, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Detections":
        with np.load(path) as arrays:
            return cls(*(arrays[field.name] for field in fields(cls)))
