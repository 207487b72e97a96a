"""Run a model over cached images, and match what it finds with the labels."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torchvision.ops import box_iou
from ultralytics.utils.nms import non_max_suppression

from trials.augment import as_floats, as_input
from trials.data.cache import CachedImages
from trials.recipe import Recipe
from trials.records import Detections

HIT_IOU = 0.5


def detect(model: nn.Module, images: CachedImages, recipe: Recipe) -> Detections:
    names: Any = model.names
    return match(predict(model, images, recipe), images, len(names))


@torch.no_grad()
def predict(model: nn.Module, images: CachedImages, recipe: Recipe) -> list[Tensor]:
    """Per image, (detections, 6): corners on the canvas, confidence and class; surest first."""
    device = next(model.eval().parameters()).device
    found: list[Tensor] = []
    for first in range(0, len(images), recipe.batch):
        inputs = as_input(as_floats(images.pixels[first : first + recipe.batch], device))
        found += non_max_suppression(
            model(inputs)[0].cpu(),
            recipe.least_confidence,
            recipe.nms_iou,
            multi_label=True,
            max_det=max(300, 2 * max(map(len, images.boxes))),
            max_time_img=np.inf,  # Or a busy machine would drop images from the score.
        )
    return found


def match(found: list[Tensor], images: CachedImages, classes: int) -> Detections:
    image = np.repeat(np.arange(len(found), dtype=np.int32), [len(each) for each in found])
    rows, frames = torch.cat(found).numpy(), images.frames[image]
    counts = [np.bincount(boxes[:, 0].astype(int), minlength=classes) for boxes in images.boxes]
    return Detections(
        image=image,
        label=rows[:, 5].astype(np.int32),
        confidence=rows[:, 4],
        corners=(rows[:, :4] - np.tile(frames[:, :2], 2)) / np.tile(frames[:, 2:], 2),
        hit=np.concatenate([_hits(*pair) for pair in zip(found, images.boxes, strict=True)]),
        labelled=np.array(counts, np.int32),
    )


def _hits(found: Tensor, boxes: NDArray[np.float32]) -> NDArray[np.bool_]:
    """In order of confidence, each detection takes the free box of its class that fits best."""
    truth = torch.tensor(boxes)
    overlaps = (box_iou(found[:, :4], truth[:, 1:]) * (found[:, 5:] == truth[:, 0])).numpy()
    hits = np.zeros(len(found), bool)
    for index in np.flatnonzero((overlaps >= HIT_IOU).any(1)):
        best = overlaps[index].argmax()
        if overlaps[index, best] >= HIT_IOU:
            hits[index], overlaps[:, best] = True, 0
    return hits
