"""BatchNorm as stock YOLO11 has it, and folding it away for inference."""

from typing import Protocol, runtime_checkable

import torch
from torch import Tensor, nn


@runtime_checkable
class Foldable(Protocol):
    def fold(self) -> None:
        """Merge bare BatchNorms and fixed scales into the weights, keeping the outputs."""


def batch_norm(channels: int) -> nn.BatchNorm2d:
    return nn.BatchNorm2d(channels, eps=1e-3, momentum=0.03)


def as_affine(norm: nn.Module) -> tuple[Tensor, Tensor]:
    """The per-channel scale and shift that `norm` applies at inference."""
    assert isinstance(norm, nn.BatchNorm2d)
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
    return scale, norm.bias - norm.running_mean * scale


def fold_affine(layer: nn.Conv2d | nn.Linear, scale: Tensor, shift: Tensor | None = None) -> None:
    """Make `layer` give `scale * output + shift`, per output channel."""
    layer.weight.mul_(scale.view(-1, *[1] * (layer.weight.ndim - 1)))
    if layer.bias is not None:
        layer.bias.mul_(scale)
    if shift is not None:
        layer.bias = nn.Parameter(shift.clone() if layer.bias is None else layer.bias + shift)


@torch.no_grad()
def fold_all(model: nn.Module) -> None:
    """Fold every block of ours, inner ones first. Ultralytics folds its own `Conv`s."""
    for module in reversed(list(model.modules())):
        if isinstance(module, Foldable):
            module.fold()
