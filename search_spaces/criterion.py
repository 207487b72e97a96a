"""Ultralytics' detection loss, plus λ times that of the auxiliary head (DIDW §3.4)."""

from typing import Any

from torch import Tensor, nn
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.tal import TaskAlignedAssigner

from search_spaces.pickling import stable

MAIN_TOP_K = 10
AUX_TOP_K = 13


@stable
class GuidedAssigner(nn.Module):
    """A task-aligned assigner that can rank anchors by the predictions its leader last saw."""

    def __init__(self, assigner: TaskAlignedAssigner, leader: GuidedAssigner | None) -> None:
        super().__init__()
        self.assigner = assigner
        self.leader = leader
        self.top_k = assigner.topk
        self.seen: tuple[Tensor, ...] = ()

    def forward(self, scores: Tensor, boxes: Tensor, anchors: Tensor, *truth: Tensor) -> Any:
        self.seen = (scores, boxes) if self.leader is None else self.leader.seen
        # Two levels on a 32 px image have only five anchors.
        self.assigner.topk = self.assigner.topk2 = min(self.top_k, len(anchors))
        return self.assigner(*self.seen, anchors, *truth)


@stable
class DesignLoss(v8DetectionLoss):
    """The loss of any design. Without an auxiliary head it equals the stock loss."""

    def __init__(self, model: Any) -> None:
        super().__init__(model, tal_topk=MAIN_TOP_K)
        self.aux_weight: float = getattr(model.model[-1], "aux_weight", 0.0)
        self.aux = v8DetectionLoss(model, tal_topk=AUX_TOP_K)
        main = GuidedAssigner(self.assigner, leader=None)
        self.assigner: Any = main
        follower = GuidedAssigner(self.aux.assigner, leader=main)
        self.aux.assigner = follower  # type: ignore[assignment]

    def loss(self, preds: dict[str, Any], batch: dict[str, Tensor]) -> tuple[Tensor, Any]:
        total, parts = super().loss(preds, batch)
        if "aux" in preds:
            aux_total, aux_parts = self.aux.loss(preds["aux"], batch)
            total = total + self.aux_weight * aux_total
            parts = {name: part + self.aux_weight * aux_parts[name] for name, part in parts.items()}
        return total, parts
