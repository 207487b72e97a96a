"""What several trained models see together, as a lesson for another.

Each model misplaces boxes in its own way, so their average is better than any of them. It is
worked out once, and then moves through the augmentation as the labels do. So a step takes no pass
of a teacher, and teachers may have any input size and levels.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import batched_nms, box_iou

from search_spaces.blueprint import Blueprint
from trials.augment import Augmenter
from trials.data.cache import CachedImages, cached
from trials.data.dataset import Dataset
from trials.detecting import match, predict_batch
from trials.lesson import Lesson
from trials.recipe import Recipe
from trials.scoring import score
from trials.weights import trained_model

_LEAST_CONFIDENCE = 0.05  # Of the average. Fainter boxes would take anchors from surer ones.
_LEAST_VOTE = 0.01  # Fainter ones would only make the lesson slow to work out.
_MOST_VOTES = 5000  # Per image. Memory grows with their square.
_MOST_BEYOND_LABELS = 20  # Boxes per image.


@dataclass(frozen=True)
class Teacher:
    name: str
    blueprint: Blueprint
    weights: Path


def lesson_of(
    teachers: Sequence[Teacher],
    dataset: Dataset,
    images: CachedImages,
    recipe: Recipe,
    device: torch.device,
    progress: Callable[[float], None],
) -> Lesson:
    """`progress` hears the share of the images that have been seen."""
    models = {t: trained_model(t.blueprint, t.weights).to(device) for t in teachers}
    height, width = images.pixels.shape[1:3]
    held_out = cached(dataset, "val", (height, width))
    numbers = count(1)

    def look_at(part: CachedImages, settings: Recipe) -> Iterator[Tensor]:
        for rows in _seen_together(models, part, settings, device):
            progress(next(numbers) / (len(held_out) + len(images)))
            yield rows

    found = list(look_at(held_out, recipe))
    together = score(match(found, held_out, len(dataset.classes))).map50
    seen = look_at(images, replace(recipe, least_confidence=_LEAST_VOTE))
    boxes = [
        rows[rows[:, 4] > _LEAST_CONFIDENCE][: len(labels) + _MOST_BEYOND_LABELS]
        for rows, labels in zip(seen, images.boxes, strict=True)
    ]
    return Lesson([rows[:, [5, 0, 1, 2, 3, 4]].numpy() for rows in boxes], together)


def _seen_together(
    models: dict[Teacher, nn.Module], images: CachedImages, recipe: Recipe, device: torch.device
) -> Iterator[Tensor]:
    """Per image, the average of every model's boxes on it and on its mirror image."""
    source = Augmenter(images, recipe, 0, device)
    for first in range(0, len(images), recipe.batch):
        indices, views = np.arange(len(images))[first : first + recipe.batch], []
        for teacher, model in models.items():
            for mirrored in (False, True):
                inputs, on_canvas = source.plain(indices, teacher.blueprint.shape, mirrored)
                views.append(list(map(on_canvas, predict_batch(model, inputs, images, recipe))))
        yield from (averaged(each, recipe.nms_iou) for each in zip(*views, strict=True))


def averaged(views: Sequence[Tensor], iou: float) -> Tensor:
    """Weighted boxes fusion (Solovyev et al. 2021) of one image's detections, the surest first.

    Rows are corners, confidence and class. A view that lacks a box votes for a confidence of 0.
    """
    rows = torch.cat(list(views))
    if not len(rows):
        return rows
    rows = rows[rows[:, 4].topk(min(len(rows), _MOST_VOTES)).indices]
    corners, confidence, label = rows[:, :4], rows[:, 4], rows[:, 5]
    leaders = batched_nms(corners, confidence, label, iou)
    near = (box_iou(corners[leaders], corners) > iou) & (label[leaders, None] == label)
    near[range(len(leaders)), leaders] = True  # Even a box of no area leads itself.
    votes = functional.one_hot(near.byte().argmax(0), len(leaders)).T * confidence
    total = votes.sum(1, keepdim=True)
    fused = [votes @ corners / total, (total / len(views)).clamp(max=1), label[leaders, None]]
    return torch.cat(fused, 1)[total[:, 0].argsort(descending=True)]
