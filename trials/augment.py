"""Zoom, shift, flip and relight a whole batch in one resampling, on the device."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from trials.data.cache import PADDING, CachedImages
from trials.recipe import Recipe

_LEAST_VISIBLE = 0.25  # Of a box's area: less, and the defect is no longer labelled.


@dataclass(frozen=True)
class Batch:
    images: Tensor  # (images, 3, height, width), from 0 to 1.
    targets: Tensor  # (boxes, 6): image, class, then centre and size as fractions.

    def for_loss(self) -> dict[str, Tensor]:
        image, label, boxes = self.targets.split([1, 1, 4], 1)
        return {"batch_idx": image, "cls": label, "bboxes": boxes}


def as_floats(pixels: NDArray[np.uint8], device: torch.device) -> Tensor:
    """Cached (images, height, width, channels) bytes as (images, channels, height, width)."""
    return torch.tensor(pixels, device=device).permute(0, 3, 1, 2).div(255)


def as_input(images: Tensor) -> Tensor:
    """Models take three channels, as they do in Ultralytics, even where the data is grey."""
    return images.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)


def augmented(
    source: CachedImages,
    indices: NDArray[np.int64],
    shape: tuple[int, int],
    recipe: Recipe,
    strength: float,
    random: Generator,
    device: torch.device,
) -> Batch:
    count = len(indices)
    stored, wanted = np.array(source.pixels.shape[2:0:-1]), np.array(shape[::-1])  # As (x, y).
    # With both canvases spanning -1 to 1: output = scale * source + offset.
    zoom = recipe.zoom ** random.uniform(-strength, strength, (count, 1))
    scale = zoom * random.choice([-1, 1], (count, 2)) * (wanted / stored).min() * stored / wanted
    offset = 2 * recipe.shift * random.uniform(-strength, strength, (count, 2))
    contrast = recipe.contrast ** random.uniform(-strength, strength, (count, 1))
    brightness = recipe.brightness * random.uniform(-strength, strength, (count, 1))

    draws = np.hstack([scale, offset, contrast, brightness]).astype(np.float32)
    images = _resample(as_floats(source.pixels[indices], device), shape, torch.tensor(draws))
    targets = _move_boxes([source.boxes[index] for index in indices], stored, scale, offset)
    return Batch(as_input(images), torch.tensor(targets, dtype=torch.float32, device=device))


def _resample(images: Tensor, shape: tuple[int, int], draws: Tensor) -> Tensor:
    scale, offset, contrast, brightness = draws.to(images.device)[:, None, None].split(
        [2, 2, 1, 1], 3
    )
    down, across = ((2 * torch.arange(n, device=images.device) + 1) / n - 1 for n in shape)
    grid = (torch.stack(torch.meshgrid(across, down, indexing="xy"), 2) - offset) / scale
    mean, padding = images.mean((1, 2, 3), keepdim=True), PADDING / 255
    relit = ((images - mean) * contrast + mean + brightness).clamp_(0, 1)
    return functional.grid_sample(relit - padding, grid, align_corners=False) + padding


def _move_boxes(
    boxes: list[NDArray[np.float32]],
    stored: NDArray[np.int64],
    scale: NDArray[np.float64],
    offset: NDArray[np.float64],
) -> NDArray[np.float64]:
    image = np.repeat(np.arange(len(boxes)), [len(each) for each in boxes])
    rows = np.concatenate(boxes)
    corners = 2 * rows[:, 1:].reshape(-1, 2, 2) / stored - 1
    moved = np.sort(corners * scale[image, None] + offset[image, None], 1) / 2 + 0.5
    inside = moved.clip(0, 1)
    size = inside[:, 1] - inside[:, 0]
    visible = size.prod(1) > _LEAST_VISIBLE * (moved[:, 1] - moved[:, 0]).prod(1)
    targets: NDArray[np.float64] = np.column_stack([image, rows[:, 0], inside.mean(1), size])[
        visible
    ]
    return targets
