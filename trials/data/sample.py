"""A generated, steel-like dataset, so that a first search needs no data."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trials.files import cache_root

SAMPLE_NAME = "generated-sample"
_VERSION = 1  # Raise it with any change to the images.
_SIDE = 64
_IMAGES = {"train": 480, "val": 160, "test": 80}

type _Mask = NDArray[np.uint8]


def sample_folder() -> Path:
    """The sample as a YOLO folder, drawn on first use."""
    folder = cache_root() / f"sample-v{_VERSION}" / SAMPLE_NAME
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            write_sample(Path(scratch, SAMPLE_NAME), _IMAGES)
            if not folder.exists():  # Another command may have been quicker.
                shutil.move(Path(scratch, SAMPLE_NAME), folder)
    return folder


def write_sample(folder: Path, images: dict[str, int]) -> None:
    """Draw this many images per split into a new YOLO folder."""
    random = np.random.default_rng(0)
    for split, count in images.items():
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
        for index in range(count):
            pixels, labels = _plate(random, index % len(_DEFECTS))
            cv2.imencode(".png", pixels)[1].tofile(folder / f"images/{split}/{split}{index}.png")
            (folder / f"labels/{split}/{split}{index}.txt").write_text(labels)
    splits = "".join(f"{split}: images/{split}\n" for split in images)
    (folder / "data.yaml").write_text(f"{splits}names: [{', '.join(_DEFECTS)}]\n")


def _plate(random: Generator, first_label: int) -> tuple[_Mask, str]:
    grain = cv2.GaussianBlur(random.normal(0, 18, (_SIDE, _SIDE)), (0, 0), 0.5, sigmaY=1.5)
    light = np.linspace(-1, 1, _SIDE) * random.uniform(-15, 15)
    plate = random.uniform(100, 150) + grain + light
    taken = np.zeros((_SIDE, _SIDE), bool)
    labels = ""
    for label in (first_label, *random.integers(len(_DEFECTS), size=3)):
        width, height = map(int, random.integers(14, 31, 2))
        left, top = random.integers(_SIDE - width + 1), random.integers(_SIDE - height + 1)
        place = np.s_[top : top + height, left : left + width]
        if taken[place].any():
            continue
        taken[place] = True
        draw, shade = list(_DEFECTS.values())[label]
        mask = np.zeros((_SIDE, _SIDE), np.uint8)
        mask[place] = draw(np.zeros((height, width), np.uint8), random)
        plate += cv2.GaussianBlur(mask / 255, (0, 0), 0.6) * shade * random.uniform(0.05, 0.8)
        x, y, w, h = np.array(cv2.boundingRect(mask)) / _SIDE
        labels += f"{label} {x + w / 2} {y + h / 2} {w} {h}\n"
    return plate.clip(0, 255).astype(np.uint8), labels


def _blob(mask: _Mask, random: Generator, thickness: int = cv2.FILLED) -> _Mask:
    half = mask.shape[1] // 2, mask.shape[0] // 2
    cv2.ellipse(
        mask, half, (half[0] - 1, half[1] - 1), random.uniform(-9, 9), 0, 360, 255, thickness
    )
    return mask


def _ring(mask: _Mask, random: Generator) -> _Mask:
    return _blob(mask, random, thickness=2)


def _pits(mask: _Mask, random: Generator) -> _Mask:
    for y in range(2, mask.shape[0] - 1, 5):
        for x in range(2, mask.shape[1] - 1, 5):
            cv2.circle(mask, (x + int(random.integers(-1, 2)), y), 1, 255, cv2.FILLED)
    return mask


def _scratches(mask: _Mask, random: Generator) -> _Mask:
    for x in range(1, mask.shape[1], 4):
        cv2.line(mask, (x, 0), (x + int(random.integers(-1, 2)), mask.shape[0]), 255)
    return mask


def _cracks(mask: _Mask, random: Generator) -> _Mask:
    for y in range(2, mask.shape[0] - 1, 5):
        bends = [(x, y + random.integers(-1, 2)) for x in range(0, mask.shape[1] + 4, 4)]
        cv2.polylines(mask, [np.array(bends, np.int32)], False, 255)
    return mask


# How each class is drawn, and how much lighter than the plate it is.
_DEFECTS: dict[str, tuple[Callable[[_Mask, Generator], _Mask], int]] = {
    "cracks": (_cracks, -90),
    "dent": (_ring, -70),
    "patch": (_blob, -60),
    "pits": (_pits, -100),
    "scale": (_blob, 60),
    "scratches": (_scratches, 100),
}
