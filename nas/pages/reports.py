"""`report.html`, of a search and of one trained model."""

from dataclasses import dataclass
from pathlib import Path

from plotly.offline import get_plotlyjs

from nas import wording
from nas.confirmation import verdict
from nas.pages import charts
from nas.pages.gallery import Gallery, read_gallery
from nas.pages.pareto import confirmed_plots, pareto_plots
from nas.pages.rendering import render
from nas.store.folders import ModelFolder
from nas.store.records import FolderRecord, ModelRecord
from nas.store.run import Run
from nas.strategy.effects import effects
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.files import write_text
from trials.mistakes import mistakes, precision_curves
from trials.records import Detections, Score
from trials.thresholds import ClassThresholds, class_thresholds


@dataclass(frozen=True)
class _Model:
    """The part of a report that is about one model, on validation data."""

    name: str
    score: Score
    thresholds: list[ClassThresholds]
    precision_plot: str
    confusion: list[list[int]]
    gallery: Gallery | None


def write_search_report(run: Run) -> None:
    chosen, model = run.picks, None
    if best := run.best_model:
        assert best.score is not None
        detections = run.folder.detections(best)
        model = _model(best.label, best.score, run.record, detections, run.folder.gallery)
    shown = dict.fromkeys([*chosen.values(), *(t for t in run.trials if t.references)])
    curves = {trial.label: (trial.epochs, trial.score.curve) for trial in shown if trial.score}
    worth = effects(run.trials)
    page = render(
        "search.html",
        run=run,
        record=run.record,
        model=model,
        picks=chosen,
        wording=wording,
        confirmed=verdict,
        rows=wording.rows(run.trials, chosen),
        plotly=get_plotlyjs(),
        plots=pareto_plots(run),
        confirmed_plots=confirmed_plots(run.outcome, run.record) if run.outcome else [],
        intervals=run.outcome and run.outcome.comparisons and charts.differences(run.outcome),
        effects=worth and charts.effects(worth),
        learning=curves and charts.learning(curves),
    )
    write_text(run.folder.report, page)


def write_model_report(folder: ModelFolder, record: ModelRecord) -> None:
    if record.validation is None:
        raise UserError(f"{folder.path}: its training has not ended. Repeat the command to resume.")
    page = render(
        "model.html",
        record=record,
        model=_model(record.name, record.validation, record, folder.detections, folder.gallery),
        wording=wording,
        design=Design(tuple(record.choices.items())),
        plotly=get_plotlyjs(),
        learning=charts.learning({record.name: (record.epochs, record.validation.curve)}),
    )
    write_text(folder.report, page)


def _model(
    name: str, score: Score, record: FolderRecord, detections: Path, gallery: Path
) -> _Model:
    found = Detections.load(detections)
    return _Model(
        name=name,
        score=score,
        thresholds=class_thresholds(found),
        precision_plot=charts.precision(precision_curves(found), record.data.classes),
        confusion=mistakes(found, score.confidence).confusion.tolist(),
        gallery=read_gallery(gallery, detections),
    )
