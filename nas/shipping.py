"""Write a design as YAML, `.pt` or ONNX."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from nas.pages.gallery import write_gallery
from nas.screen.text import printable
from nas.sources import Source
from nas.store.folders import ModelFolder, RunFolder
from search_spaces.errors import UserError
from trials.data.dataset import Dataset
from trials.exporting import write_checkpoint, write_onnx
from trials.files import write_text
from trials.latency import milliseconds
from trials.records import Detections
from trials.thresholds import class_thresholds


def write_model(source: Source, path: Path, dynamic: bool = False) -> None:
    """The suffix picks the format."""
    assert source.blueprint is not None
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        origin = (
            f"# From a run on {printable(source.record.data.title)}.\n" if source.record else ""
        )
        write_text(path, origin + source.blueprint.to_yaml())
    elif source.weights is None:
        gone = "they are not in artifacts/, which keeps only those of the front and the references"
        why = gone if source.score else "it is untrained"
        raise UserError(
            f"{source.name} has no weights to export: {why}. Export it as .yaml, or train it with "
            "nas.train first."
        )
    elif suffix == ".pt":
        write_checkpoint(source.blueprint, source.weights, path)
    else:
        write_onnx(source.blueprint, source.weights, path, dynamic)


def write_best(source: Source, folder: RunFolder | ModelFolder, dataset: Dataset) -> None:
    """The model's files, its thresholds, and the pictures of its mistakes."""
    assert source.record and source.score and source.detections
    for name in ("best.yaml", "best.pt", "best.onnx"):
        write_model(source, folder.path / name)
    found = Detections.load(source.detections)
    thresholds = {
        "chosen_on": f"validation images of {source.record.data.title}",
        "nms_iou": source.record.recipe.nms_iou,
        "confidence": source.score.confidence,
        "classes": dict(zip(dataset.classes, map(asdict, class_thresholds(found)), strict=True)),
    }
    write_text(folder.path / "thresholds.json", json.dumps(thresholds, indent=1))
    write_gallery(folder.gallery, source.detections, source.score, dataset)


def latency(source: Source) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_model(source, Path(folder, "model.onnx"))
        return milliseconds(Path(folder, "model.onnx"))
