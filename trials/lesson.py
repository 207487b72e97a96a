"""Boxes that each have a confidence, and the loss that learns from them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from search_spaces.criterion import DesignLoss
from trials.augment import for_loss
from trials.data.cache import Floats
from trials.weights import load_tensors, save_tensors


@dataclass(frozen=True)
class Lesson:
    boxes: list[Floats]  # Per training image: rows as in `CachedImages`, and last the confidence.
    map50: float  # Of the teachers together, on validation data.

    def save(self, path: Path) -> None:
        rows, counts = torch.cat(list(map(torch.tensor, self.boxes))), list(map(len, self.boxes))
        map50 = torch.tensor(self.map50, dtype=torch.float64)
        save_tensors({"rows": rows, "counts": torch.tensor(counts), "map50": map50}, path)

    @classmethod
    def load(cls, path: Path) -> "Lesson":
        stored = load_tensors(path)
        boxes = stored["rows"].split(stored["counts"].tolist())
        return cls([each.numpy() for each in boxes], stored["map50"].item())


class LessonLoss:
    """The detection loss, with each box's target score scaled by its confidence."""

    def __init__(self, model: Any) -> None:
        self._loss = DesignLoss(model)
        self._heads: list[Any] = [self._loss, self._loss.aux]
        for head in self._heads:
            head.assigner = _DoubtingAssigner(head.assigner)

    def __call__(self, outputs: dict[str, Any], taught: Tensor) -> Tensor:
        """`taught` has a batch's targets, and last their confidences."""
        # In the place of the classes, the confidences get the padding that the boxes will get.
        rows, images = taught[:, [0, 6, 2, 3, 4, 5]], len(outputs["scores"])
        confidences = self._loss.preprocess(rows, images, rows.new_ones(4))[..., 0]
        for head in self._heads:
            head.assigner.confidences = confidences
        return self._loss(outputs, for_loss(taught[:, :6]))[0].sum()


class _DoubtingAssigner(nn.Module):
    confidences: Tensor  # (images, boxes)

    def __init__(self, assigner: nn.Module) -> None:
        super().__init__()
        self._assigner = assigner

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        labels, boxes, scores, assigned, indices = self._assigner(*inputs)
        if self.confidences.numel():
            scores = scores * self.confidences.gather(1, indices)[..., None]
        return labels, boxes, scores, assigned, indices
