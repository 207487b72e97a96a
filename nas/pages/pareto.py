"""Accuracy against each cost."""

from collections.abc import Callable
from functools import partial

from plotly import graph_objects as go

from nas import wording
from nas.confirmation.outcome import Confirmed, Outcome
from nas.confirmation.pretrained import YOUR_MODEL
from nas.pages.charts import BLUE, GREY, ORANGE, as_text, embedded
from nas.store.records import RunRecord
from nas.store.run import Run
from nas.strategy.controls import is_plain
from nas.strategy.front import front, scored
from nas.strategy.goal import Measure
from nas.strategy.trial import Trial

type _Cost = Callable[[Trial], float]
_UNITS: dict[Measure, float] = {"flops": 1, "params": 1e6, "latency": 1}


def pareto_plots(run: Run) -> list[str]:
    trials, plots = scored(run.trials), []
    for index, measure in enumerate(run.record.goal.costs if trials else ()):
        traces = _traces(trials, run.picks, partial(_amount, measure))
        traces += _your_model(run, measure) + _limit(run, measure)
        plots.append(
            embedded(
                f"plot{index}",
                traces,
                height=440,
                legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
                xaxis=_axis(run.record, measure, [x for trace in traces for x in trace.x]),
                yaxis={"title": "Validation mAP@0.5 (%)"},
            )
        )
    return plots


def confirmed_plots(outcome: Outcome, record: RunRecord) -> list[str]:
    designs = list(outcome.designs.values())
    firsts = [each.runs[0] for each in designs]
    errors = {
        "array": [100 * (each.judged.high - each.judged.value) for each in designs],
        "arrayminus": [100 * (each.judged.value - each.judged.low) for each in designs],
    }
    plots = []
    for index, measure in enumerate(record.goal.costs):
        cost = partial(_amount, measure)
        trace = go.Scatter(
            x=list(map(cost, firsts)),
            y=[100 * each.judged.value for each in designs],
            error_y={**errors, "color": GREY, "thickness": 1, "width": 0},
            mode="markers+text",
            marker={"size": 10, "color": [ORANGE if t.references else BLUE for t in firsts]},
            text=[as_text(_short_name(each)) for each in designs],
            textposition=_sides([(cost(each.runs[0]), each.judged.value) for each in designs]),
            cliponaxis=False,
        )
        up = {"title": f"{'Test' if outcome.lineup.on_test else 'Validation'} mAP@0.5 (%)"}
        across = _axis(record, measure, list(map(cost, firsts)))
        plots.append(embedded(f"confirmed{index}", [trace], xaxis=across, yaxis=up))
    return plots


def _your_model(run: Run, measure: Measure) -> list[go.Scatter]:
    if (yours := run.record.baseline) is None or measure == "latency":
        return []
    star = go.Scatter(
        x=[(yours.gflops if measure == "flops" else yours.params) / _UNITS[measure]],
        y=[100 * yours.validation.map50],
        mode="markers+text",
        marker={"color": GREY, "size": 15, "symbol": "star"},
        text=[YOUR_MODEL],
        textposition="top center",
        cliponaxis=False,
        showlegend=False,
    )
    return [star]


def _limit(run: Run, measure: Measure) -> list[go.Scatter]:
    if (limit := run.record.goal.limits.get(measure)) is None:
        return []
    scores = [100 * trial.map50 for trial in scored(run.trials)]
    line = go.Scatter(
        name="Limit",
        x=[limit / _UNITS[measure]] * 2,
        y=[min(scores) - 2, max(scores) + 2],
        mode="lines",
        line={"color": GREY, "dash": "dash", "width": 1},
        hoverinfo="skip",
    )
    return [line]


def _short_name(design: Confirmed) -> str:
    roles = design.contender.roles
    return roles[0] if roles and "reference" not in roles else design.name


def _amount(measure: Measure, trial: Trial) -> float:
    return trial.amounts[measure] / _UNITS[measure]


def _axis(record: RunRecord, measure: Measure, costs: list[float]) -> dict[str, str]:
    latency = as_text(f"Milliseconds on one thread of {record.processor}")
    title = {"flops": "GFLOPs", "params": "Parameters (millions)", "latency": latency}[measure]
    if max(costs) < 4 * min(costs):
        return {"title": title}
    return {"title": f"{title}, log scale", "type": "log", "dtick": "D2", "tickformat": "~g"}


def _traces(trials: list[Trial], chosen: dict[str, Trial], cost: _Cost) -> list[go.Scatter]:
    leaders = front(trials)

    def points(name: str, shown: list[Trial], colour: str, size: int, symbol: str) -> go.Scatter:
        labels = [[*t.references, *(pick for pick in chosen if chosen[pick] == t)] for t in shown]
        side = None if any(trial.references for trial in shown) else "top left"
        margins = [196 * t.score.standard_error for t in shown if t.score]
        return go.Scatter(
            name=name,
            x=list(map(cost, shown)),
            y=[100 * trial.map50 for trial in shown],
            error_y={"array": margins, "color": colour, "thickness": 0.5, "width": 0},
            mode="markers+text",
            marker={"color": colour, "size": size, "symbol": symbol},
            text=[as_text(", ".join(label)) for label in labels],
            textposition=side or _sides([(cost(trial), trial.map50) for trial in shown]),
            textfont={"color": colour},
            cliponaxis=False,
            hovertext=list(map(_details, shown)),
            hoverinfo="text",
        )

    found = [trial for trial in trials if not trial.references]
    plain = [trial for trial in trials if is_plain(trial.design)]
    return [
        _staircase(None, trials, cost, color=BLUE),
        _staircase("Plain YOLO11's front", plain, cost, color=ORANGE, dash="dot"),
        points("Other designs", [t for t in found if t not in leaders], GREY, 7, "circle"),
        points("Front", [t for t in found if t in leaders], BLUE, 10, "circle"),
        points("References", [t for t in trials if t.references], ORANGE, 12, "diamond"),
    ]


def _staircase(name: str | None, trials: list[Trial], cost: _Cost, **line: str) -> go.Scatter:
    """The best accuracy within each cost."""
    steps: list[Trial] = []
    for trial in sorted(trials, key=lambda each: (cost(each), -each.map50)):
        if not steps or trial.map50 > steps[-1].map50:
            steps.append(trial)
    return go.Scatter(
        name=name,
        x=list(map(cost, steps)),
        y=[100 * trial.map50 for trial in steps],
        mode="lines",
        line={"shape": "hv", "width": 1.2, **line},
        hoverinfo="skip",
        showlegend=name is not None,
    )


def _sides(points: list[tuple[float, float]]) -> list[str]:
    """A paper's design costs about what its baseline does, so their labels go apart."""
    sides = []
    for point in points:
        near = sorted((p for p in points if 0.6 < p[0] / point[0] < 1.6), key=lambda p: p[::-1])
        ends = {near[0]: "bottom center", near[-1]: "top center"}
        sides.append(ends.get(point, "middle right"))
    return sides


def _details(trial: Trial) -> str:
    lines = [
        f"Trial {trial.number}: {trial.label}",
        f"mAP@0.5 {100 * trial.map50:.1f}, {trial.gflops:#.3g} GFLOPs, {trial.params:,} parameters",
        *([f"{trial.latency:#.3g} ms"] if trial.latency else []),
        f"width {trial.design.choices['width']:g}, {trial.design.imgsz} px",
        *wording.changes(trial.design).split("; "),
    ]
    return "<br>".join(map(as_text, lines))
