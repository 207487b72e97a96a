"""Find pairs of images that show the same piece of surface.

Inspection images all look alike from afar, so hashes of their coarse layout join any two with a
scratch in the same place, and miss two crops of one frame. What identifies a surface is its fine
texture. The strength of each of its frequencies survives shifts, flips and changes of exposure, and
proposes a few neighbours per image. Cross-correlation then confirms and aligns each pair.
A slight zoom or tilt spoils that, so pairs with nearly the same layout are returned too, as weaker
evidence.

Shapes: N images; thumbnails and textures (N, S, S); peaks (N, 2, F, F); signatures (N, D).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from trials.data.survey import THUMBNAIL

type Floats = NDArray[np.float32]

# Reached when half of two images is the same. In NEU-DET no two of different classes reach it.
MIN_CORRELATION = 0.5
_MIN_SIGNATURE_LIKENESS = 0.17
_MIN_LAYOUT_LIKENESS = 0.85
_LAYOUT_FREQUENCIES = 10
_NEIGHBOURS = 6
_FREQUENCIES = 28
_BLOCK = 256


class Match(NamedTuple):
    """`second`, once turned by `orientation` and moved by `shift`, lies on `first`."""

    first: int
    second: int
    orientation: int
    shift: tuple[float, float]  # Right and down, as fractions of the image.
    overlaps: bool  # Their textures agree, and not only their layouts.
    is_copy: bool  # They differ only as saving, resizing or another exposure would make them.


def turned(image: NDArray[np.generic], orientation: int) -> NDArray[np.generic]:
    """One of a square's eight symmetries: bit 0 mirrors x, bit 1 y, and bit 2 then swaps them."""
    image = image[:: -1 if orientation & 2 else 1, :: -1 if orientation & 1 else 1]
    return image.T if orientation & 4 else image


def find_matches(thumbnails: NDArray[np.uint8]) -> list[Match]:
    textures = np.empty(thumbnails.shape, np.float32)
    peaks = np.empty((len(thumbnails), 2, _FREQUENCIES, _FREQUENCIES), np.float32)
    for index, thumbnail in enumerate(thumbnails):
        textures[index] = _texture(thumbnail)
        peaks[index] = _peaks(textures[index])
    found = {}
    # Among more images, more are alike by chance. The bar rises to keep the work per image even.
    doublings = max(0, math.log2(len(thumbnails) / 2048))
    least = _MIN_SIGNATURE_LIKENESS + 0.015 * doublings
    for first, second in _neighbours(_signatures(peaks), least):
        guess = _orientation(peaks[first], peaks[second])
        if match := _compare(first, second, guess, thumbnails, textures):
            found[first, second] = match
    layouts = np.array([_layout(thumbnail) for thumbnail in thumbnails])
    for first, second in _neighbours(layouts, _MIN_LAYOUT_LIKENESS):
        if (first, second) not in found:
            is_copy = _is_copy(thumbnails[first], thumbnails[second])
            found[first, second] = Match(first, second, 0, (0, 0), False, is_copy)
    return list(found.values())


def _layout(thumbnail: NDArray[np.uint8]) -> Floats:
    """The coarse pattern as a unit vector, without stripes and with each scale weighing alike."""
    band = np.arange(1, _LAYOUT_FREQUENCIES + 1)
    waves = cv2.dct(thumbnail.astype(np.float32))[np.ix_(band, band)] * np.hypot(
        band, band[:, None]
    )
    return np.asarray(waves.ravel() / (np.linalg.norm(waves) + 1), np.float32)


def _texture(thumbnail: NDArray[np.uint8]) -> Floats:
    """Fine detail with even contrast, so that one strong edge does not outvote the surface."""
    image = thumbnail.astype(np.float32)
    detail = image - cv2.GaussianBlur(image, (11, 11), 2)
    # Stripes along the whole image come from rolling and from line cameras, on any piece.
    detail -= detail.mean(0)
    detail -= detail.mean(1, keepdims=True)
    detail /= np.sqrt(cv2.GaussianBlur(detail * detail, (15, 15), 3) + 0.25)
    # The floor stops two blank images with one similar mark from correlating fully.
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 0.6 * THUMBNAIL), np.float32)


def _peaks(texture: Floats) -> Floats:
    """How each frequency stands out from those around it, for waves that lean either way."""
    strength = np.abs(cv2.dft(texture, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0])
    band = slice(1, _FREQUENCIES + 1)
    halves = strength[band, band], strength[: -_FREQUENCIES - 1 : -1, band]
    return np.array([half / (cv2.blur(half, (5, 5)) + 1e-6) - 1 for half in halves], np.float32)


def _signatures(peaks: Floats) -> Floats:
    """The peaks summed over the eight symmetries, as unit vectors."""
    total = peaks.sum(1)
    rows, columns = np.triu_indices(_FREQUENCIES)
    signatures = total[:, rows, columns] + total[:, columns, rows]
    return np.asarray(signatures / (np.linalg.norm(signatures, axis=1)[:, None] + 1e-6), np.float32)


def _orientation(first: Floats, second: Floats) -> int:
    """How to turn the second image so that their peaks agree, give or take half a turn."""
    swapped = second.transpose(0, 2, 1)
    options = {0: second, 1: second[::-1], 4: swapped, 5: swapped[::-1]}
    return max(options, key=lambda orientation: float(np.vdot(first, options[orientation])))


def _neighbours(signatures: Floats, least: float) -> Iterator[tuple[int, int]]:
    """Pair each image with the earlier ones most like it, so that no crowd of copies is cut off."""
    for start in range(0, len(signatures), _BLOCK):
        block = signatures[start : start + _BLOCK]
        for index, likeness in enumerate(block @ signatures[: start + _BLOCK].T, start):
            close = np.flatnonzero(likeness[:index] > least)
            for other in close[np.argsort(-likeness[close], kind="stable")[:_NEIGHBOURS]]:
                yield int(other), index


def _compare(
    first: int, second: int, guess: int, thumbnails: NDArray[np.uint8], textures: Floats
) -> Match | None:
    spectrum = cv2.dft(textures[first])
    peak, orientation, offset = -1.0, 0, (0, 0)
    for tried in (guess, guess ^ 3):
        other = cv2.dft(np.ascontiguousarray(turned(textures[second], tried), np.float32))
        product = cv2.mulSpectrums(spectrum, other, 0, conjB=True)
        _, top, _, (x, y) = cv2.minMaxLoc(cv2.idft(product, flags=cv2.DFT_SCALE))
        if top > peak:
            peak, orientation, offset = top, tried, (x, y)
        if peak >= MIN_CORRELATION:
            break
    right, down = ((value / THUMBNAIL + 0.5) % 1 - 0.5 for value in offset)
    is_copy = offset == (0, 0) and _is_copy(
        thumbnails[first], turned(thumbnails[second], orientation)
    )
    overlaps = peak >= MIN_CORRELATION
    match = Match(first, second, orientation, (right, down), overlaps, is_copy)
    return match if overlaps or is_copy else None


def _is_copy(first: NDArray[np.generic], second: NDArray[np.generic]) -> bool:
    """Whether no spot differs much, once brightness and contrast are made equal."""
    one, other = first.astype(np.float32), second.astype(np.float32)
    one, other = ((image - image.mean()) / (image.std() + 1e-6) for image in (one, other))
    return bool(np.abs(cv2.blur(one - other, (2, 2))).max() < 0.25)
