"""Trained weights as the files that stock Ultralytics loads."""

import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import ultralytics
from ultralytics.models import YOLO

from search_spaces.blueprint import Blueprint
from search_spaces.errors import UserError
from trials.files import replacing
from trials.weights import trained_model


def write_checkpoint(blueprint: Blueprint, weights: Path, path: Path) -> None:
    """Write a `.pt` file, without the auxiliary head."""
    model: Any = trained_model(blueprint, weights)
    model.args = {"task": "detect", "imgsz": blueprint.design.imgsz}
    content = {"model": model, "train_args": model.args, "version": ultralytics.__version__}
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save(content, file)


def write_onnx(blueprint: Blueprint, weights: Path, path: Path, dynamic: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        checkpoint = Path(folder, "model.pt")  # The exporter writes beside its input.
        write_checkpoint(blueprint, weights, checkpoint)
        exported = YOLO(checkpoint).export(
            format="onnx",
            imgsz=list(blueprint.shape),
            dynamic=dynamic,
            device=torch.device("cpu"),  # Given the name, it would hide the GPUs from this process.
        )
        if blueprint.design.has_own_block:
            _require_same_outputs(blueprint, weights, exported, dynamic)
        with replacing(path) as scratch:
            shutil.copyfile(exported, scratch)


@torch.no_grad()
def _require_same_outputs(
    blueprint: Blueprint, weights: Path, exported: str, dynamic: bool
) -> None:
    """An export follows one run of a block, and silently fixes whatever that run decided."""
    height, width = blueprint.shape
    shape = (3, 3, height + 32, width + 64) if dynamic else (1, 3, height, width)
    images = np.random.default_rng(0).random(shape, np.float32)
    expected = trained_model(blueprint, weights)(torch.tensor(images))[0].numpy()
    try:
        session = onnxruntime.InferenceSession(exported, providers=["CPUExecutionProvider"])
        np.testing.assert_allclose(session.run(None, {"images": images})[0], expected, 0.01, 0.01)
    except Exception:  # ONNX Runtime's errors share no other base.
        cause = (
            "fix the batch or the input size" if dynamic else "choose a path by its input's values"
        )
        raise UserError(
            f"the ONNX model differs from the PyTorch one. A plugin's block may {cause}, or "
            "hold a subclass of Ultralytics' Conv or C2f, whose forward is replaced on export."
        ) from None
