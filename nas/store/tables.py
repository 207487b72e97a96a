"""A run's tables, derived from its studies."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict

from nas import wording
from nas.confirmation.intervals import Interval
from nas.confirmation.outcome import Confirmed
from nas.confirmation.pretrained import YOUR_MODEL
from nas.store.folders import RunFolder
from nas.store.run import Run
from nas.strategy.front import finalists, front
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


def write_trials(folder: RunFolder, trials: Sequence[Trial], processor: str) -> None:
    write_text(folder.path / "trials.csv", _trials_csv(trials, processor))


def write_tables(run: Run) -> None:
    write_trials(run.folder, run.trials, run.record.processor)
    write_text(run.folder.path / "summary.json", json.dumps(_summary(run), indent=1))
    if run.ablation:
        write_text(run.folder.path / "ablation.csv", run.ablation.csv())
        write_text(run.folder.path / "ablation.tex", run.ablation.latex(run.record.data.title))


def _trials_csv(trials: Sequence[Trial], processor: str) -> str:
    on_front = set(front(trials))
    text = io.StringIO()
    writer = csv.DictWriter(
        text, [*_COLUMNS, *STOCK, "failure", "loaded", "over_limits", "latency_ms", "processor"]
    )
    writer.writeheader()
    for trial in trials:
        values = (
            trial.number,
            trial.design.id,
            trial.name if trial.references else "",
            trial.state,
            trial.epochs if trial.score else "",
            trial.map50 if trial.score else "",
            trial.gflops,
            trial.params,
            round(trial.seconds, 1),
            trial in on_front,
        )
        row: dict[str, object] = dict(zip(_COLUMNS, values, strict=True))
        row |= trial.design.choices | {"failure": trial.failure, "loaded": trial.loaded}
        row |= {"latency_ms": trial.latency, "processor": trial.latency and processor}
        writer.writerow(row | {"over_limits": " ".join(trial.over)})
    return text.getvalue()


def _summary(run: Run) -> dict[str, object]:
    on_front = {trial.design for trial in front(run.trials)}
    confirmed = {e.contender.design: e for e in run.outcome.designs.values()} if run.outcome else {}
    shown = {each.runs[0].design: each.runs[0] for each in confirmed.values()}
    shown |= {trial.design: trial for trial in finalists(run.trials)}
    designs = [
        {
            "name": name,
            "design": design.id,
            "on_front": design in on_front,
            **_scores(trial, confirmed.get(design)),
            "gflops": trial.gflops,
            "params": trial.params,
            "latency_ms": run.latencies.get(design.id),
            "over_limits": trial.over,
            "loaded": trial.loaded,
        }
        for design, trial in shown.items()
        for name in trial.references or [trial.name]
    ]
    effects = run.ablation.effects() if run.ablation else {}
    return {
        "data": run.record.data.name,
        "generated_sample": run.record.data.generated,
        "nms_iou": run.record.recipe.nms_iou,
        "costs": run.record.goal.costs,
        "limits": run.record.goal.limits,
        "latency_processor": run.processor or None,
        "verdict": wording.verdict(run),
        "picks": {pick: trial.name for pick, trial in run.picks.items()},
        "test_scorings": run.test_scorings,
        "designs": designs + _baseline(run),
        "comparisons": [asdict(each) for each in run.outcome.comparisons] if run.outcome else [],
        "effects": {title: asdict(each) for title, each in effects.items()},
    }


def _scores(trial: Trial, confirmed: Confirmed | None) -> dict[str, object]:
    assert trial.score is not None
    validation = confirmed.validation if confirmed else _alone(trial.score)
    return {
        "confirmed": confirmed is not None,
        "roles": confirmed.contender.roles if confirmed else (),
        "seeds": len(confirmed.runs) if confirmed else 1,
        "epochs": (confirmed.runs[0] if confirmed else trial).epochs,
        **_intervals(validation, confirmed.test if confirmed else None),
    }


def _baseline(run: Run) -> list[dict[str, object]]:
    if (yours := run.record.baseline) is None:
        return []
    meeting = yours.meeting
    test = _alone(meeting.yours) if meeting and meeting.split == "test" else None
    return [
        {
            "name": YOUR_MODEL,
            **_intervals(_alone(yours.validation), test),
            "gflops": yours.gflops,
            "params": yours.params,
            "best_against_it": meeting and asdict(meeting.comparison) | {"split": meeting.split},
        }
    ]


def _alone(score: Score) -> Interval:
    margin = 1.96 * score.standard_error
    return Interval(score.map50, max(score.map50 - margin, 0), min(score.map50 + margin, 1))


def _intervals(validation: Interval, test: Interval | None) -> dict[str, object]:
    return {
        "map50_val": validation.value,
        "map50_val_interval": (validation.low, validation.high),
        "map50_test": test and test.value,
        "map50_test_interval": test and (test.low, test.high),
    }
