"""`trials.csv` and `summary.json`, derived from the study."""

import csv
import io
import json
from collections.abc import Sequence

from nas.store.folders import RunFolder
from nas.store.records import RunRecord
from nas.strategy.front import front, picks, scored
from nas.strategy.trial import Trial
from search_spaces.choices import STOCK
from trials.files import write_text
from trials.records import Score

_COLUMNS = [
    "trial",
    "design",
    "reference",
    "state",
    "epochs",
    "map50",
    "gflops",
    "params",
    "seconds",
    "on_front",
]


def finalists(trials: Sequence[Trial]) -> list[Trial]:
    """The front and the scored references, the most accurate first."""
    shown = {*front(trials), *(trial for trial in scored(trials) if trial.references)}
    return sorted(shown, key=lambda trial: (-trial.map50, trial.gflops, trial.params, trial.number))


def write_tables(folder: RunFolder, record: RunRecord, trials: Sequence[Trial]) -> None:
    write_text(folder.path / "trials.csv", _trials_csv(record, trials))
    write_text(folder.path / "summary.json", json.dumps(_summary(record, trials), indent=1))


def _trials_csv(record: RunRecord, trials: Sequence[Trial]) -> str:
    on_front = set(front(trials))
    text = io.StringIO()
    writer = csv.DictWriter(text, [*_COLUMNS, *STOCK, "failure"])
    writer.writeheader()
    for trial in trials:
        values = (
            trial.number,
            trial.design.id,
            trial.name if trial.references else "",
            trial.state,
            record.plan.epochs if trial.score else "",
            trial.map50 if trial.score else "",
            trial.gflops,
            trial.params,
            round(trial.seconds, 1),
            trial in on_front,
        )
        row = dict(zip(_COLUMNS, values, strict=True))
        writer.writerow(row | trial.design.choices | {"failure": trial.failure})
    return text.getvalue()


def _summary(record: RunRecord, trials: Sequence[Trial]) -> dict[str, object]:
    on_front = set(front(trials))
    designs = [
        {
            "name": name,
            "design": trial.design.id,
            "trial": trial.number,
            "on_front": trial in on_front,
            "map50_val": trial.map50,
            "map50_val_interval": trial.score and _interval(trial.score),
            "map50_test": None,
            "map50_test_interval": None,
            "gflops": trial.gflops,
            "params": trial.params,
        }
        for trial in finalists(trials)
        for name in trial.references or [trial.name]
    ]
    return {
        "data": record.data.name,
        "generated_sample": record.data.generated,
        "epochs": record.plan.epochs,
        "nms_iou": record.recipe.nms_iou,
        "picks": {pick: trial.name for pick, trial in picks(trials).items()},
        "designs": designs,
    }


def _interval(score: Score) -> tuple[float, float]:
    margin = 1.96 * score.standard_error
    return max(score.map50 - margin, 0), min(score.map50 + margin, 1)
