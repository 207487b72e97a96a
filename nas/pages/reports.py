"""`report.html`, of a search and of one trained model."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from nas import wording
from nas.pages.pictures import Picture, pictures
from nas.pages.plots import pareto_plots
from nas.pages.rendering import render
from nas.store.folders import ModelFolder, RunFolder
from nas.store.records import ModelRecord, RunRecord
from nas.strategy.front import picks
from nas.strategy.trial import Trial
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.data.dataset import Box, Dataset
from trials.files import write_text
from trials.records import Detections, Score

_PICTURES = 12


@dataclass(frozen=True)
class _Model:
    name: str
    score: Score
    gallery: list[tuple[Picture, list[Box]]]


def write_gallery(dataset: Dataset, path: Path) -> None:
    """Keep the report's pictures, so that it can be made again without the data."""
    write_text(path, json.dumps(list(map(asdict, pictures(dataset.part("val"), _PICTURES)))))


def write_search_report(folder: RunFolder, record: RunRecord, trials: Sequence[Trial]) -> None:
    best = picks(trials).get("best")
    model = None
    if best and best.score:
        model = _model(best.label, best.score, folder.gallery, folder.detections(best.number))
    page = render(
        "search.html",
        record=record,
        model=model,
        wording=wording,
        trials=trials,
        rows=wording.rows(trials),
        plots=pareto_plots(trials),
    )
    write_text(folder.report, page)


def write_model_report(folder: ModelFolder, record: ModelRecord) -> None:
    if record.validation is None:
        raise UserError(f"{folder.path}: its training has not ended. Repeat the command to resume.")
    model = _model(record.name, record.validation, folder.gallery, folder.detections)
    design = Design(tuple(record.choices.items()))
    page = render("model.html", record=record, model=model, wording=wording, design=design)
    write_text(folder.report, page)


def _model(name: str, score: Score, gallery: Path, detections: Path) -> _Model:
    found = Detections.load(detections)
    sure = found.confidence >= score.confidence
    shown = []
    for picture in TypeAdapter(list[Picture]).validate_python(json.loads(gallery.read_bytes())):
        rows = sure & (found.image == picture.index)
        pairs = zip(
            found.label[rows].tolist(), found.corners[rows].clip(0, 1).tolist(), strict=True
        )
        shown.append((picture, [Box(label, *corners) for label, corners in pairs]))
    return _Model(name, score, shown)
