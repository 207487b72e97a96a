"""Trained weights as the files that stock Ultralytics loads."""

import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
import ultralytics
from ultralytics.models import YOLO

from search_spaces.blueprint import Blueprint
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
        with replacing(path) as scratch:
            shutil.copyfile(exported, scratch)
