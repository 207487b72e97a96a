"""Decode every image once, and keep the little that checking and splitting need."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from trials.data.pixels import UnreadableImageError, decode

THUMBNAIL = 64
# JPEG's rounding leaves a grey image's channels a level or two apart.
GREY_TOLERANCE = 2


@dataclass(frozen=True)
class Survey:
    width: int
    height: int
    grey: bool
    orientation: int
    dim: bool  # A 16-bit image whose high byte holds little, as from a 10- or 12-bit camera.
    checksum: bytes  # Of the decoded pixels, so it is the same in any lossless file type.
    thumbnail: NDArray[np.uint8]


def survey_images(paths: Sequence[Path]) -> list[Survey | None]:
    """A survey of each image, or None where it cannot be decoded."""
    # Each thread holds a whole image, so more of them would cost memory for little gain.
    pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1))
    try:
        return list(pool.map(_survey, paths))
    finally:
        pool.shutdown(cancel_futures=True)


def _survey(path: Path) -> Survey | None:
    try:
        pixels, orientation, deep = decode(path)
    except UnreadableImageError:
        return None
    height, width = pixels.shape[:2]
    brightness = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    colour = cv2.norm(pixels, cv2.cvtColor(brightness, cv2.COLOR_GRAY2BGR), cv2.NORM_INF)
    checksum = hashlib.sha256(f"{width}x{height}".encode())
    checksum.update(pixels.data if colour else brightness.data)
    thumbnail = cv2.resize(brightness, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    return Survey(
        width=width,
        height=height,
        grey=colour <= GREY_TOLERANCE,
        orientation=orientation,
        dim=deep and int(brightness.max()) < 16,
        checksum=checksum.digest(),
        thumbnail=np.asarray(thumbnail, np.uint8),
    )
