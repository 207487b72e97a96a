from collections.abc import Callable

import pytest
import torch
from torch import nn

from search_spaces.blueprint import Blueprint
from search_spaces.design import Design

CLASSES = ("crazing", "inclusion", "patches", "pitted_surface", "rolled-in_scale", "scratches")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def plan() -> Callable[..., Blueprint]:
    """The blueprint of a narrow YOLO11 at 64 px, with some choices changed."""

    def make(shape=(64, 64), **choices):
        return Blueprint(
            Design.of({"width": 0.0625, "imgsz": max(shape)} | choices), CLASSES, shape
        )

    return make


@pytest.fixture
def every_block() -> dict:
    """Choices that between them use all of our modules."""
    return {
        "layer2": "C3k2_DIMB",
        "layer4": "OD_WT_Fuse",
        "layer8": "C3k2_ODConv",
        "pooling": "IDWFSPPF",
        "aux_head": True,
    }


@pytest.fixture
def labels() -> dict[str, torch.Tensor]:
    """Three boxes on two images."""
    boxes = [[0.5, 0.5, 0.9, 0.8], [0.3, 0.3, 0.4, 0.5], [0.6, 0.5, 0.7, 0.9]]
    return {
        "batch_idx": torch.tensor([0.0, 0.0, 1.0]),
        "cls": torch.tensor([[0.0], [3.0], [5.0]]),
        "bboxes": torch.tensor(boxes),
    }


@pytest.fixture
def as_if_trained() -> Callable[..., nn.Module]:
    """Move every scale, bias and statistic off its initial value, which could hide a fault.

    A fresh network in evaluation mode also ignores its input: the signal dies out layer by layer.
    """

    @torch.no_grad()
    def disturb(model, x):
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter.add_(0.2 * torch.randn_like(parameter))
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1.0
        model.train()(x)
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.running_var.add_(0.05)  # Or a few values' variance amplifies rounding.
        return model.eval()

    return disturb
