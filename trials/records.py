"""What training and scoring report. Reading these needs no torch."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trials.files import replacing

IOUS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True)
class Score:
    map50: float
    standard_error: float  # From the finite set of images alone. Seeds add noise of their own.
    per_class: tuple[float | None, ...]  # None for a class with no labelled box.
    confidence: float  # The threshold with the best F1 over all classes, on validation data.
    precision: float  # At that threshold. Like mAP, these two are means over the classes.
    recall: float
    map50_95: float
    curve: tuple[float, ...] = ()  # Validation mAP@0.5 after each equal part of the schedule.


@dataclass(frozen=True)
class Update:
    """News of a trial. A score or a failure ends it."""

    done: float  # The share of the schedule.
    seconds: float
    loss: float | None = None
    score: Score | None = None
    failure: str | None = None
    disk_full: bool = False  # Then the failure is not the design's.
    loaded: float | None = None  # The share of the parameters that started from a checkpoint.
    curve: tuple[float, ...] = ()  # The validation scores so far, if one has just been added.


@dataclass(frozen=True)
class Detections:
    """A row per detection, and the labelled boxes that they are judged by."""

    image: NDArray[np.int32]
    label: NDArray[np.int32]
    confidence: NDArray[np.float32]
    corners: NDArray[np.float32]  # Fractions of the image itself, without its padding.
    matches: NDArray[np.int32]  # (detections, IOUS): the row of `truth` that it found, or -1.
    truth: NDArray[np.float32]  # (boxes, 6): image, class and corners.
    labelled: NDArray[np.int32]  # (images, classes): how many boxes.

    @property
    def hit(self) -> NDArray[np.bool_]:
        """At an IoU of 0.5."""
        return self.matches[:, 0] >= 0

    def surest_first(self) -> NDArray[np.intp]:
        return np.argsort(-self.confidence, kind="stable")

    def ranked(self) -> list[NDArray[np.intp]]:
        """The rows of each class, the surest first."""
        order = self.surest_first()
        return [order[self.label[order] == label] for label in range(self.labelled.shape[1])]

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            np.savez_compressed(scratch, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Detections:
        with np.load(path) as arrays:
            return cls(*(arrays[field.name] for field in fields(cls)))
