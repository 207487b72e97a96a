"""A split decoded once, into a file that every worker maps into memory."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from trials.data.dataset import Dataset, LabelledImage, Split
from trials.data.pixels import read_pixels
from trials.data.sizes import canvas, own_size
from trials.files import cache_root, remove_abandoned, replacing

PADDING = 114  # The grey with which Ultralytics pads a deployed model's input.
# Small inputs are sampled from larger images, as they are when a model is deployed.
_LEAST_STORED = 320
_FORMAT = 1
FILES = ("frames.npy", "boxes.npy", "pixels.npy")  # With the last, a folder is whole.

type Floats = NDArray[np.float32]


@dataclass(frozen=True)
class CachedImages:
    """Images centred on canvases of one shape. Only the folder's name travels to a worker."""

    folder: Path

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return CachedImages, (self.folder,)

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """(images, height, width, 1 or 3). Mapped, so it may be larger than memory."""
        pixels: NDArray[np.uint8] = np.load(self.folder / "pixels.npy", mmap_mode="r")
        return pixels

    @cached_property
    def frames(self) -> Floats:
        """(images, 4): each image's left, top, width and height on its canvas."""
        frames: Floats = np.load(self.folder / "frames.npy")
        return frames

    @cached_property
    def boxes(self) -> list[Floats]:
        """Per image, (boxes, 5): the class, then the corners in canvas pixels."""
        rows = np.load(self.folder / "boxes.npy")
        starts = np.searchsorted(rows[:, 0], np.arange(1, len(self)))
        return np.split(rows[:, 1:], starts)


def images_root() -> Path:
    return cache_root() / "images"


def training_images(dataset: Dataset, top: int) -> CachedImages:
    """The training split, for every input size up to `top`."""
    long_side = min(own_size(dataset), max(top, _LEAST_STORED))
    return cached(dataset, "train", canvas(dataset, long_side, step=1))


def cached(dataset: Dataset, split: Split, shape: tuple[int, int]) -> CachedImages:
    name = f"{dataset.digest}-{split}-{shape[0]}x{shape[1]}-v{_FORMAT}"
    folder = images_root() / name
    if not (folder / FILES[-1]).exists():
        remove_abandoned(folder)
        _write(dataset.part(split), dataset.grey, shape, folder)
    return CachedImages(folder)


def _write(
    images: tuple[LabelledImage, ...], grey: bool, shape: tuple[int, int], folder: Path
) -> None:
    frames = [_frame(image, shape) for image in images]
    boxes = [
        (index, box.label, *(np.array(box[1:]) * [*frame[2:], *frame[2:]] + [*frame[:2]] * 2))
        for index, (image, frame) in enumerate(zip(images, frames, strict=True))
        for box in image.boxes
    ]
    for name, rows, columns in (("frames", frames, 4), ("boxes", boxes, 6)):
        with replacing(folder / f"{name}.npy") as scratch:
            np.save(scratch, np.array(rows, np.float32).reshape(-1, columns))

    def place(index: int) -> bytes:
        left, top, width, height = frames[index]
        pixels = read_pixels(images[index].path, grey)
        placed = np.full((*shape, 1 if grey else 3), PADDING, np.uint8)
        resized = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
        placed[top : top + height, left : left + width] = resized.reshape(height, width, -1)
        return placed.tobytes()

    # Written in order and not through a map, which would crash on a full disk.
    header = {"descr": "|u1", "fortran_order": False}
    with replacing(folder / "pixels.npy") as scratch, scratch.open("wb") as file:
        size = (len(images), *shape, 1 if grey else 3)
        np.lib.format.write_array_header_1_0(file, {**header, "shape": size})
        with ThreadPoolExecutor(4) as pool:
            for first in range(0, len(images), 64):
                file.writelines(pool.map(place, range(len(images))[first : first + 64]))


def _frame(image: LabelledImage, shape: tuple[int, int]) -> tuple[int, int, int, int]:
    scale = min(shape[0] / image.height, shape[1] / image.width)
    width, height = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return (shape[1] - width) // 2, (shape[0] - height) // 2, width, height
