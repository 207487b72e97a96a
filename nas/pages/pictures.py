"""Sample images, small enough to embed in a page."""

import base64
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import cv2

from trials.data.dataset import Box, LabelledImage
from trials.data.pixels import decode

_LONG_SIDE = 640


@dataclass(frozen=True)
class Picture:
    name: str
    split: str
    jpeg: str  # In base 64.
    boxes: tuple[Box, ...]


def pictures(images: Sequence[LabelledImage], count: int) -> list[Picture]:
    """Images of every class, and defect-free ones, from all over the sequence."""
    by_class = defaultdict(list)
    for index, image in enumerate(images):
        for label in {box.label for box in image.boxes} or {sys.maxsize}:
            by_class[label].append(index)
    each = -(-count // max(len(by_class), 1))
    spread = [found[:: max(1, len(found) // each)] for _, found in sorted(by_class.items())]
    return [picture(images[index]) for index in in_turn(spread)[: max(count, len(by_class))]]


def in_turn(lists: Sequence[Sequence[int]]) -> list[int]:
    """The first of each, then the second of each, and so on, without repeats."""
    return list(dict.fromkeys(each for each in chain(*zip_longest(*lists)) if each is not None))


def picture(image: LabelledImage) -> Picture:
    scale = min(1, _LONG_SIDE / max(image.width, image.height))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    pixels = cv2.resize(decode(image.path).pixels, size, interpolation=cv2.INTER_AREA)
    encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return Picture(
        image.name, image.split, base64.b64encode(encoded.tobytes()).decode(), image.boxes
    )
