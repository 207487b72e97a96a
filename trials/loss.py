"""`DesignLoss` for boxes that each have a confidence, in shapes that the data does not decide.

Ultralytics' loss selects by masks, so each step would wait for the device, and none could be
replayed. The tests hold the two equal. Shapes: B images, N boxes, A anchors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from ultralytics.utils.metrics import bbox_iou
from ultralytics.utils.tal import TaskAlignedAssigner, bbox2dist, make_anchors

from search_spaces.criterion import AUX_TOP_K, MAIN_TOP_K, DesignLoss


@dataclass(frozen=True)
class _Goal:
    """What one head should give at its positive anchors, which are padded to K with no weight."""

    scores: Tensor  # (B, A, classes)
    anchors: Tensor  # (B, K), as indices.
    weights: Tensor  # (B, K, 1)
    boxes: Tensor  # (B, K, 4), in cells.


class StepLoss:
    def __init__(self, model: Any, dense: bool) -> None:
        """A dense one never waits for the device, but takes three times the work on many boxes."""
        self._stock: Any = DesignLoss(model)
        sparse = self._stock.assigner.assigner
        self._assigner = _DenseAssigner(sparse) if dense else sparse
        self._sides: list[torch.Size] = []

    def __call__(self, outputs: dict[str, Any], truths: Sequence[Tensor]) -> list[Tensor]:
        """Per image, the loss on each of these targets. `Batch` has their layout."""
        self._lay_anchors(outputs["feats"])
        heads = [(_by_anchor(outputs), MAIN_TOP_K, 1.0)]
        if "aux" in outputs:
            heads.append((_by_anchor(outputs["aux"]), AUX_TOP_K, self._stock.aux_weight))
        with torch.no_grad():  # The main head's predictions choose the anchors of both.
            distances, scores = heads[0][0]
            boxes = self._stock.bbox_decode(self._points, distances) * self._strides
            seen = scores.sigmoid(), boxes
        return [
            torch.stack(
                [share * self._loss(*head, self._goal(*seen, truth, k)) for head, k, share in heads]
            ).sum()
            for truth in truths
        ]

    def _lay_anchors(self, maps: list[Tensor]) -> None:
        if (sides := [each.shape[2:] for each in maps]) != self._sides:
            like = [torch.empty(0, 0, *side) for side in sides]
            anchors = make_anchors(like, self._stock.stride.tolist())
            self._points, self._strides = (each.to(maps[0].device) for each in anchors)
            self._sides = sides

    def _goal(self, scores: Tensor, boxes: Tensor, truth: Tensor, top_k: int) -> _Goal:
        labels, corners, confidences = truth.split([1, 4, 1], 2)
        self._assigner.topk = self._assigner.topk2 = min(top_k, len(self._points))
        centres, strides = self._points * self._strides, self._strides.view(-1)
        _, wanted, scores, _, which = self._assigner(
            scores, boxes, centres, labels, corners, confidences > 0, strides
        )
        scores = scores * confidences.take_along_dim(which[..., None], 1)
        most = min(top_k * truth.shape[1], len(self._points))
        weights, anchors = scores.sum(2).topk(most, sorted=False)
        wanted = (wanted / self._strides).take_along_dim(anchors[..., None], 1)
        return _Goal(scores, anchors, weights[..., None], wanted)

    def _loss(self, distances: Tensor, scores: Tensor, goal: _Goal) -> Tensor:
        stock, gains, points = self._stock, self._stock.hyp, self._points[goal.anchors]
        distances = distances.take_along_dim(goal.anchors[..., None], 1)
        fit = bbox_iou(stock.bbox_decode(points, distances), goal.boxes, xywh=False, CIoU=True)
        sides = bbox2dist(points, goal.boxes, stock.reg_max - 1)
        focal = stock.bbox_loss.dfl_loss(distances.view(-1, stock.reg_max), sides)
        placing = gains.box * (1 - fit) + gains.dfl * focal
        naming = functional.binary_cross_entropy_with_logits(scores, goal.scores, reduction="sum")
        total: Tensor = (goal.weights * placing).sum() + gains.cls * naming
        return total / goal.weights.sum().clamp(min=1)


def _by_anchor(outputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """(B, A, bins of four sides) and (B, A, classes), in float32."""
    return outputs["boxes"].mT.float().contiguous(), outputs["scores"].mT.float().contiguous()


class _DenseAssigner(TaskAlignedAssigner):
    """It weighs every pair of a box and an anchor, and masks afterwards."""

    def __init__(self, stock: TaskAlignedAssigner) -> None:
        shared = stock.topk, stock.num_classes, stock.alpha, stock.beta, stock.stride
        super().__init__(*shared, reg_max=stock.reg_max)

    def get_box_metrics(self, *inputs: Tensor, **_: Any) -> tuple[Tensor, Tensor]:
        scores, boxes, labels, corners, candidate = inputs
        overlap: Any = self.iou_calculation
        overlaps = overlap(corners[:, :, None], boxes[:, None]) * candidate
        sureness = scores.mT.take_along_dim(labels.long(), 1)
        return sureness**self.alpha * overlaps**self.beta, overlaps
