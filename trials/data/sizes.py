"""The input sizes that suit a dataset."""

import math
from bisect import bisect_left
from statistics import median

from search_spaces.choices import MAX_IMGSZ, STRIDE
from trials.data.dataset import Dataset

USUAL_TOP = 640
VISIBLE_PIXELS = 4
TOLERATED_LOSS = 0.1


def own_size(dataset: Dataset) -> int:
    """The typical training image's long side."""
    return round(median(max(image.width, image.height) for image in dataset.part("train")))


def canvas(dataset: Dataset, long_side: int, step: int = STRIDE) -> tuple[int, int]:
    """The height and width that hold the typical image at its own aspect ratio."""
    tallness = median(image.height / image.width for image in dataset.part("train"))
    short_side = step * math.ceil(round(long_side * min(tallness, 1 / tallness)) / step) or step
    return (long_side, short_side) if tallness > 1 else (short_side, long_side)


def top_size(dataset: Dataset) -> int:
    """The images' own size, shrunk towards `USUAL_TOP` as far as their defects allow."""
    return min(_own_input(dataset), max(USUAL_TOP, least_size(dataset)))


def least_size(dataset: Dataset) -> int:
    """The smallest input that loses few defects, or else the images' own size."""
    tolerated = TOLERATED_LOSS * sum(len(image.boxes) for image in dataset.part("train"))
    sizes = range(STRIDE, _own_input(dataset), STRIDE)
    too_small = bisect_left(sizes, True, key=lambda size: lost_boxes(dataset, size) <= tolerated)
    return STRIDE * (too_small + 1)


def lost_boxes(dataset: Dataset, imgsz: int) -> int:
    """How many training boxes shrinking to `imgsz` takes below `VISIBLE_PIXELS` across."""
    height, width = canvas(dataset, imgsz)
    lost = 0
    for image in dataset.part("train"):
        scale = min(height / image.height, width / image.width)
        for box in image.boxes:
            across = min(
                (box.right - box.left) * image.width, (box.bottom - box.top) * image.height
            )
            lost += across * scale < VISIBLE_PIXELS <= across
    return lost


def _own_input(dataset: Dataset) -> int:
    return min(max(STRIDE * round(own_size(dataset) / STRIDE), STRIDE), MAX_IMGSZ)
