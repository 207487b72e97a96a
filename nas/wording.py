"""Results in words, the same in the terminal and in the report."""

import math
import os
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence

from nas.confirmation import pretrained
from nas.confirmation import verdict as confirmed
from nas.store.records import ModelRecord, RunRecord
from nas.store.run import Run
from nas.strategy.controls import is_plain
from nas.strategy.front import finalists, front, picks, scored
from nas.strategy.goal import MEASURES, spelled
from nas.strategy.trial import Trial
from search_spaces.choices import STAGES, STOCK
from search_spaces.design import Design
from trials.data.findings import counted
from trials.records import Score

_NAMED = {
    "pooling": "{}",
    "levels": "{}",
    "towers": "{} towers",
    "attention": "no attention",
    "odconv_kernels": "ODConv n={}",
    "wavelet": "{}",
    "wavelet_levels": "{} wavelet levels",
}
_HEAD_START = (
    " “Loaded” is the share of a design's parameters that came from the checkpoint: a head start, "
    "and no merit of the design."
)
_UNSCORED = {"FAIL": "failed", "PRUNED": "stopped early"}
_HEADER = ("Trial", "Design", "mAP@0.5", "GFLOPs", "Params", "Width", "Input", "Front")


def percent(score: Score) -> str:
    return f"{100 * score.map50:.1f} ± {100 * score.standard_error:.1f}"


def changes(design: Design) -> str:
    """How a design differs from stock YOLO11, leaving aside its width and input size."""
    choices = design.choices
    layers = defaultdict(list)
    for stage in STAGES:
        if choices.get(stage, STOCK[stage]) != STOCK[stage]:
            layers[choices[stage]].append(stage.removeprefix("layer"))
    parts = [f"{block} at {', '.join(numbers)}" for block, numbers in layers.items()]
    parts += [
        form.format(choices[name])
        for name, form in _NAMED.items()
        if choices.get(name, STOCK[name]) != STOCK[name]
    ]
    if choices["aux_head"]:
        parts.append(f"auxiliary head at {choices['aux_weight']:g}")
    return "; ".join(parts) or "stock blocks"


def rows(trials: Sequence[Trial], chosen: Mapping[str, Trial]) -> dict[int, tuple[str, ...]]:
    """The cells under `header`, by the trial's number."""
    leaders, loaded = set(front(trials)), any(trial.loaded is not None for trial in trials)
    return {
        trial.number: (
            str(trial.number),
            trial.label,
            percent(trial.score) if trial.score else _UNSCORED.get(trial.state, "not trained"),
            f"{trial.gflops:#.3g}",
            f"{trial.params / 1e6:.2f} M",
            f"{trial.design.choices['width']:g}",
            f"{trial.shape[1]}×{trial.shape[0]}",
            _standing(trial, chosen, leaders),
            *([f"{trial.latency:#.3g}"] if trial.latency else []),
            *(confirmed.loaded_cell(trial) or [""] * loaded),
        )
        for trial in trials
    }


def _standing(trial: Trial, chosen: Mapping[str, Trial], leaders: set[Trial]) -> str:
    marks = [pick for pick in chosen if chosen[pick] == trial] or ["yes"] * (trial in leaders)
    return ", ".join(marks + ["over limit"] * bool(trial.over))


def header(trials: Sequence[Trial]) -> tuple[str, ...]:
    timed = ["ms"] * any(trial.latency for trial in trials)
    return (*_HEADER, *timed, *["Loaded"] * any(trial.loaded is not None for trial in trials))


def baseline_rows(run: Run) -> list[tuple[str, ...]]:
    if (yours := run.record.baseline) is None:
        return []
    costs = f"{yours.gflops:#.3g}", f"{yours.params / 1e6:.2f} M"
    size = f"{yours.shape[1]}×{yours.shape[0]}"
    cells = ("", pretrained.YOUR_MODEL, percent(yours.validation), *costs, "", size, "", "", "")
    return [cells[: len(header(run.trials))]]


def standings(trials: Sequence[Trial]) -> list[Trial]:
    """The front and every reference, even one that has no score."""
    shown = finalists(trials)
    missing = {each.design: each for each in trials if each.references}
    return shown + [
        each for each in missing.values() if all(each.design != t.design for t in shown)
    ]


def verdict(run: Run) -> list[str]:
    if reason := pretrained.withheld(run.record, run.judged):
        return [reason]
    ours = confirmed.verdict(run.outcome) if run.outcome else _unconfirmed(run.trials)
    return [*pretrained.opening(run.record), *ours, *pretrained.missing(run.record)]


def model_verdict(record: ModelRecord) -> list[str]:
    if reason := pretrained.withheld(record, "test" if record.test else "val"):
        return [reason]
    return [*pretrained.opening(record), *pretrained.missing(record)]


def model_origin(record: ModelRecord) -> str:
    loaded = f" ({record.loaded:.0%} loaded)" if record.loaded is not None else ""
    return record.origin + loaded + f" with {len(record.teachers)} teachers" * bool(record.teachers)


def warnings(run: Run) -> list[str]:
    notes = list(run.record.notes)
    if run.picks and not run.best_model:
        notes.append(
            "The best design's weights are gone from artifacts/, so nothing was exported. "
            "nas.train trains it anew."
        )
    if run.outcome:
        return [*notes, *confirmed.warnings(run.outcome, run.test_scorings)]
    designs = len({trial.design for trial in run.trials})
    why = f"Repeat the command with --seeds 3 --trials {designs}, and time enough, to do that."
    if run.lineup:
        why = "The confirmation has not ended: repeat the command."
    elif run.last_lineup:
        why = f"An earlier confirmation was of other picks. {why}"
    return [*notes, f"These picks are not confirmed on fresh seeds or test data. {why}"]


def _unconfirmed(trials: Sequence[Trial]) -> list[str]:
    chosen = picks(trials)
    if not chosen:
        return [f"No trial{' within the limits' * bool(scored(trials))} has finished yet."]
    best, lean = chosen["best"], chosen["lean"]
    rival = max((t for t in scored(trials) if t.references), key=lambda t: t.map50, default=None)
    figures = f"{100 * best.map50:.1f} mAP@0.5 at {best.gflops:#.3g} GFLOPs"
    found = "found within the limits" if best.goal.limits else "found"
    if is_plain(best.design):
        lines = [f"No design {found} is more accurate than plain YOLO11 ({best.label}): {figures}."]
    elif best.references:
        lines = [f"No design {found} is more accurate than the reference {best.label}: {figures}."]
    else:
        lines = [f"The most accurate design {found} is {best.label}: {figures}."]
    if rival and rival.score and best.score and not best.references:
        lead = best.map50 - rival.map50
        noise = 1.96 * math.hypot(best.score.standard_error, rival.score.standard_error)
        lines.append(
            f"It {'trails' if lead < 0 else 'leads'} the best reference, {rival.label}, by "
            f"{100 * abs(lead):.1f} points, with {confirmed.share(best, rival, 'its')}. "
            + (
                "That difference is within the noise."
                if abs(lead) < noise
                else "One seed does not prove that."
            )
        )
    if lean != best:
        lines.append(
            f"{lean.label} is within a standard error of it, with "
            f"{confirmed.share(lean, best, 'its')}."
        )
    return lines


def search_method(record: RunRecord) -> str:
    epochs = counted(record.plan.epochs, "epoch")
    every = "All scored designs" if record.plan.stops else "All designs"
    method = (
        f"{every}, references too, were trained {record.origin} for {epochs} "
        f"on one seed, and scored on {len(record.data.split['val']):,} validation images at NMS "
        f"{record.recipe.nms_iou}. ± is the standard error from those images. The highest of many "
        "scores is likely too good."
    )
    return method + _goal_method(record) + _HEAD_START * bool(record.starts)


def _goal_method(record: RunRecord) -> str:
    limits = f" The limits are {spelled(record.goal.limits)}; references are exempt."
    timed = f" “ms” is one image's latency in ONNX Runtime, on one thread of {record.processor}."
    return limits * bool(record.goal.limits) + timed * record.goal.timed


def objectives(record: RunRecord) -> str:
    *others, last = "accuracy", *(MEASURES[each].word for each in record.goal.costs)
    return f"{', '.join(others)} and {last}"


def command(*arguments: object) -> str:
    """A line to paste into this system's shell."""
    words = list(map(str, arguments))
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
