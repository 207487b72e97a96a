"""Run a model over cached images, and match what it finds with the labels."""

from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torchvision.ops import box_iou
from ultralytics.utils.nms import non_max_suppression

from search_spaces.blueprint import Blueprint
from trials.augment import as_floats, as_input
from trials.data.cache import CachedImages, Floats, cached
from trials.data.dataset import Dataset
from trials.recipe import Recipe
from trials.records import IOUS, Detections
from trials.weights import trained_model


def detect(model: nn.Module, images: CachedImages, recipe: Recipe) -> Detections:
    names: Any = model.names
    return match(predict(model, images, recipe), images, len(names))


def detect_on_test(
    blueprint: Blueprint, weights: Path, dataset: Dataset, recipe: Recipe, device: torch.device
) -> Detections:
    model = trained_model(blueprint, weights).to(device)
    return detect(model, cached(dataset, "test", blueprint.shape), recipe)


def predict(model: nn.Module, images: CachedImages, recipe: Recipe) -> list[Tensor]:
    """Per image, (detections, 6): corners on the canvas, confidence and class; surest first."""
    device = next(model.eval().parameters()).device
    found: list[Tensor] = []
    for first in range(0, len(images), recipe.batch):
        inputs = as_input(as_floats(images.pixels[first : first + recipe.batch], device))
        found += predict_batch(model, inputs, images, recipe)
    return found


@torch.no_grad()
def predict_batch(
    model: nn.Module, inputs: Tensor, source: CachedImages, recipe: Recipe
) -> list[Tensor]:
    found: list[Tensor] = non_max_suppression(
        model(inputs)[0].cpu(),
        recipe.least_confidence,
        recipe.nms_iou,
        multi_label=True,
        max_det=max(300, 2 * max(map(len, source.boxes))),
        max_time_img=np.inf,  # Or a busy machine would drop images from the score.
    )
    return found


def match(found: list[Tensor], images: CachedImages, classes: int) -> Detections:
    image, true_image = _image_of_each(found), _image_of_each(images.boxes)
    rows, boxes = torch.cat(found).numpy(), np.concatenate(images.boxes)
    firsts = np.searchsorted(true_image, np.arange(len(images))).tolist()
    labelled = np.zeros((len(images), classes), np.int32)
    np.add.at(labelled, (true_image, boxes[:, 0].astype(int)), 1)
    true_corners = _without_padding(boxes[:, 1:], images.frames[true_image])
    return Detections(
        image=image,
        label=rows[:, 5].astype(np.int32),
        confidence=rows[:, 4],
        corners=_without_padding(rows[:, :4], images.frames[image]),
        matches=np.concatenate(list(map(_matches, found, images.boxes, firsts, strict=True))),
        truth=np.column_stack([true_image, boxes[:, 0], true_corners]).astype(np.float32),
        labelled=labelled,
    )


def _image_of_each(per_image: Sequence[Sized]) -> NDArray[np.int32]:
    return np.repeat(np.arange(len(per_image), dtype=np.int32), list(map(len, per_image)))


def _without_padding(corners: Floats, frames: Floats) -> Floats:
    origins, sides = np.tile(frames[:, :2], 2), np.tile(frames[:, 2:], 2)
    return np.asarray((corners - origins) / sides, np.float32)


def _matches(found: Tensor, boxes: Floats, first: int) -> NDArray[np.int32]:
    """In order of confidence, each detection takes the free box of its class that fits best."""
    truth = torch.tensor(boxes)
    overlaps = (box_iou(found[:, :4], truth[:, 1:]) * (found[:, 5:] == truth[:, 0])).numpy()
    matches = np.full((len(found), len(IOUS)), -1, np.int32)
    free = np.ones((len(IOUS), len(boxes)), bool)
    for index in np.flatnonzero((overlaps >= IOUS[0]).any(1)):
        available = overlaps[index] * free
        close = available.max(1) >= IOUS
        best = available.argmax(1)[close]
        matches[index, close], free[close, best] = first + best, False
    return matches
