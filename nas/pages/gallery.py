"""Pictures of a model's mistakes, kept so that a report can be made again without the data."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from nas.pages.pictures import Picture, in_turn, picture
from trials.data.dataset import Box, Dataset
from trials.files import write_text
from trials.mistakes import mistakes
from trials.records import Detections, Score

_PICTURES = 8


@dataclass(frozen=True)
class Case:
    picture: Picture
    found: tuple[Box, ...]  # What was rightly found.
    wrong: tuple[Box, ...]  # The missed defects, or the false alarms.


@dataclass(frozen=True)
class Gallery:
    detections: str  # The name of the file that it was made from.
    missed: tuple[Case, ...]
    false_alarms: tuple[Case, ...]


def write_gallery(path: Path, detections: Path, score: Score, dataset: Dataset) -> None:
    found, images = Detections.load(detections), dataset.part("val")
    errors = mistakes(found, score.confidence)
    rows = np.column_stack([found.image, found.label, found.corners.clip(0, 1)])
    right = rows[found.hit & (found.confidence >= score.confidence)]

    def cases(wrong: NDArray[np.floating]) -> tuple[Case, ...]:
        by_class = [wrong[wrong[:, 1] == label, 0] for label in np.unique(wrong[:, 1])]
        shown = in_turn([each.astype(int).tolist() for each in by_class])[:_PICTURES]
        return tuple(Case(picture(images[i]), _boxes(right, i), _boxes(wrong, i)) for i in shown)

    gallery = Gallery(
        detections.name, cases(found.truth[errors.missed]), cases(rows[errors.false_alarms])
    )
    write_text(path, json.dumps(asdict(gallery)))


def read_gallery(path: Path, detections: Path) -> Gallery | None:
    """None if a search was killed before it could picture this model."""
    if not path.exists():
        return None
    gallery = TypeAdapter(Gallery).validate_python(json.loads(path.read_bytes()))
    return gallery if gallery.detections == detections.name else None


def _boxes(rows: NDArray[np.floating], image: int) -> tuple[Box, ...]:
    return tuple(Box(int(row[1]), *row[2:]) for row in rows[rows[:, 0] == image].tolist())
