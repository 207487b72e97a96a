"""Zoom, shift, flip, tile and relight a whole batch in one resampling, on the device.

Every canvas spans -1 to 1, and output = scale * source + offset. Around a mosaic's own image lie
others of its batch: in column c and row r, each from -1 to 1, the one c + 3r places further on.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from trials.data.cache import PADDING, CachedImages, Floats
from trials.recipe import Recipe

_LEAST_VISIBLE = 0.25  # Of a box's area: less, and the defect is no longer labelled.
_AROUND = np.array([(column, row) for row in (-1, 0, 1) for column in (-1, 0, 1)])
_RESIDENT_SHARE = 0.1  # Of a GPU's free memory, which other trials may share.
_LEAST_ROOM = 8  # Boxes per image.

type _Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Batch:
    images: Tensor  # (images, 3, height, width), from 0 to 1.
    # The labels, then any lesson. Each is (images, boxes, 6): class, corners in pixels, and a
    # confidence, which is 0 in the padding.
    truths: list[Tensor]


def as_floats(pixels: NDArray[np.uint8], device: torch.device) -> Tensor:
    """Cached (images, height, width, channels) bytes as (images, channels, height, width)."""
    return torch.tensor(pixels, device=device).permute(0, 3, 1, 2).div(255)


def as_input(images: Tensor) -> Tensor:
    """Models take three channels, as they do in Ultralytics, even where the data is grey."""
    return images.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)


class Augmenter:
    def __init__(
        self, source: CachedImages, recipe: Recipe, hardness: float, device: torch.device
    ) -> None:
        self._source, self._recipe, self._hardness, self._device = source, recipe, hardness, device
        self._stored = np.array(source.pixels.shape[2:0:-1])
        fits = device.type == "cuda" and (
            source.pixels.nbytes < _RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]
        )
        self._resident = torch.tensor(source.pixels, device=device) if fits else None
        self._room = _LEAST_ROOM

    def batch(
        self,
        indices: NDArray[np.int64],
        shape: tuple[int, int],
        strength: float,
        random: Generator,
        lesson: list[Floats] | None = None,
    ) -> Batch:
        count, recipe = len(indices), self._recipe

        def spread(columns: int = 1) -> _Floats:
            return random.uniform(-strength, strength, (count, columns))

        zoom = np.interp(self._hardness, (0, 1), recipe.zoom) ** spread()
        mirror = np.column_stack([random.choice([-1, 1], count), np.ones(count)])
        scale = self._fitted(zoom * mirror, shape)
        tiled = random.random((count, 1)) < self._hardness * strength
        anywhere = scale * random.uniform(-1, 1, (count, 2))
        offset = np.where(tiled, anywhere, 2 * recipe.shift * spread(2))
        light = (
            recipe.contrast ** spread(),
            recipe.brightness * spread(),
            recipe.saturation ** spread(),
        )

        draws = self._sent(np.hstack([scale, offset, tiled, *light]).astype(np.float32))
        images, shown = _resampled(self._pixels(indices), shape, *draws[:, :5].split([2, 2, 1], 1))
        images = _relit(images, *draws[:, 5:, None, None].split(1, 1))

        def moved(boxes: list[Floats]) -> Tensor:
            rows = _moved_boxes([boxes[i] for i in indices], self._stored, scale, offset, tiled)
            return self._sent(self._by_image(rows, count, shape))

        sources = [self._source.boxes, *([lesson] if lesson else [])]
        return Batch(_padded(images, shown), list(map(moved, sources)))

    def plain(
        self, indices: NDArray[np.int64], shape: tuple[int, int], mirrored: bool
    ) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """Inputs as a deployed model gets them, and a way to put its rows back on the canvas."""
        scale = self._fitted(np.array([-1.0 if mirrored else 1, 1]), shape)
        draws = self._sent(np.tile(np.r_[scale, 0, 0, 0], (len(indices), 1)).astype(np.float32))
        images, shown = _resampled(self._pixels(indices), shape, *draws.split([2, 2, 1], 1))

        def on_canvas(found: Tensor) -> Tensor:
            places = (2 * found[:, :4].numpy().reshape(-1, 2, 2) / shape[::-1] - 1) / scale
            corners = (np.sort(places, 1).clip(-1, 1) + 1) / 2 * self._stored
            return torch.cat([torch.tensor(corners).flatten(1).float(), found[:, 4:]], 1)

        return _padded(images, shown), on_canvas

    def _by_image(self, rows: _Floats, count: int, shape: tuple[int, int]) -> Floats:
        image = rows[:, 0].astype(int)
        place = np.arange(len(rows)) - np.searchsorted(image, image)
        room = int(place.max(initial=0)) + 1
        if self._device.type == "cuda":  # There each new shape is a new recording of the step.
            room = self._room = max(self._room, 1 << (room - 1).bit_length())
        truth = np.zeros((count, room, 6), np.float32)
        truth[image, place] = rows[:, 1:] * (1, *shape[::-1], *shape[::-1], 1)
        return truth

    def _fitted(self, zoom: _Floats, shape: tuple[int, int]) -> _Floats:
        """The scale, as (x, y), at which a zoom of 1 just fits the canvas into `shape`."""
        wanted = np.array(shape[::-1])
        return np.asarray(zoom * (wanted / self._stored).min() * self._stored / wanted)

    def _pixels(self, indices: NDArray[np.int64]) -> Tensor:
        if self._resident is None:
            return self._sent(self._source.pixels[indices])
        return self._resident[self._sent(indices)]

    def _sent(self, array: NDArray[np.generic]) -> Tensor:
        """From pinned memory, a copy to a GPU makes no one wait."""
        tensor = torch.from_numpy(array)
        tensor = tensor.pin_memory() if self._device.type == "cuda" else tensor
        return tensor.to(self._device, non_blocking=True)


def _resampled(
    pixels: Tensor, shape: tuple[int, int], scale: Tensor, offset: Tensor, tiled: Tensor
) -> tuple[Tensor, Tensor]:
    """The images, and where they are not padding. The batch is sampled as one tall sheet."""
    count, height, width, channels = pixels.shape
    down, across = ((2 * torch.arange(n, device=pixels.device) + 1) / n - 1 for n in shape)
    x = ((across - offset[:, :1]) / scale[:, :1])[:, None, :]
    y = ((down - offset[:, 1:]) / scale[:, 1:])[:, :, None]
    column, row = (x / 2).round(), (y / 2).round()
    x, y = x - 2 * column, (y - 2 * row).clamp(1 / height - 1, 1 - 1 / height)
    own = torch.arange(count, device=pixels.device)[:, None, None]
    image = (own + 3 * row + column) % count
    grid = torch.stack([x.expand_as(image), (2 * image + (y + 1)) / count - 1], 3)
    sheet = pixels.view(1, -1, width, channels).permute(0, 3, 1, 2).float()
    images = functional.grid_sample(
        sheet, grid.view(1, -1, shape[1], 2), padding_mode="border", align_corners=False
    )
    shown = (column.abs() <= tiled[:, None]) & (row.abs() <= tiled[:, None])
    return images.view(channels, count, *shape).transpose(0, 1).div_(255), shown[:, None]


def _padded(images: Tensor, shown: Tensor) -> Tensor:
    return as_input(images.masked_fill_(~shown, PADDING / 255))


def _relit(images: Tensor, contrast: Tensor, brightness: Tensor, saturation: Tensor) -> Tensor:
    if images.shape[1] > 1:
        images = torch.lerp(images.mean(1, keepdim=True), images, saturation)
    mean = images.mean((1, 2, 3), keepdim=True)
    return images.mul_(contrast).add_(mean * (1 - contrast) + brightness).clamp_(0, 1)


def _moved_boxes(
    boxes: list[Floats],
    stored: NDArray[np.int64],
    scale: _Floats,
    offset: _Floats,
    tiled: NDArray[np.bool_],
) -> _Floats:
    """Rows of the image, the class, the corners as fractions, and the confidence."""
    image, around = np.nonzero(tiled | ~_AROUND.any(1))
    seen = [boxes[each] for each in (image + _AROUND[around] @ (1, 3)) % len(boxes)]
    image, around = (np.repeat(each, list(map(len, seen))) for each in (image, around))
    rows = np.concatenate(seen)
    corners = 2 * rows[:, 1:5].reshape(-1, 2, 2) / stored - 1 + 2 * _AROUND[around, None]
    moved = np.sort(corners * scale[image, None] + offset[image, None], 1) / 2 + 0.5
    inside = moved.clip(0, 1)
    size = inside[:, 1] - inside[:, 0]
    visible = size.prod(1) > _LEAST_VISIBLE * (moved[:, 1] - moved[:, 0]).prod(1)
    confidence = rows[:, 5:].prod(1)  # A label has none, and so is sure.
    targets = np.column_stack([image, rows[:, 0], inside.reshape(-1, 4), confidence])
    return np.asarray(targets[visible])
