"""The Pareto plots."""

import html
from collections.abc import Callable, Sequence

from plotly import graph_objects as go

from nas import wording
from nas.strategy.front import front, picks, scored
from nas.strategy.trial import Trial

_COSTS: dict[str, Callable[[Trial], float]] = {
    "GFLOPs": lambda trial: trial.gflops,
    "Parameters (millions)": lambda trial: trial.params / 1e6,
}
_FRONT, _REFERENCE, _OTHER = "#1f6fd6", "#d95f02", "#a3abb8"


def pareto_plots(trials: Sequence[Trial]) -> list[str]:
    """HTML for a plot per cost. The first carries Plotly's script."""
    return [
        _figure(scored(trials), title, cost).to_html(
            full_html=False,
            include_plotlyjs=index == 0,
            div_id=f"plot{index}",
            config={"displayModeBar": False, "responsive": True},
        )
        for index, (title, cost) in enumerate(_COSTS.items())
        if scored(trials)
    ]


def _figure(trials: list[Trial], title: str, cost: Callable[[Trial], float]) -> go.Figure:
    leaders, chosen = front(trials), picks(trials)

    def points(name: str, shown: list[Trial], side: str, **marker: object) -> go.Scatter:
        labels = [[*t.references, *(pick for pick in chosen if chosen[pick] == t)] for t in shown]
        return go.Scatter(
            name=name,
            x=[cost(trial) for trial in shown],
            y=[100 * trial.map50 for trial in shown],
            mode="markers+text",
            marker=marker,
            text=[html.escape(", ".join(label)) for label in labels],
            textposition=[_side(trial, shown, side) for trial in shown],
            textfont={"color": marker["color"]},
            cliponaxis=False,
            hovertext=list(map(_details, shown)),
            hoverinfo="text",
        )

    steps: list[Trial] = []
    for trial in sorted(leaders, key=cost):
        if not steps or trial.map50 > steps[-1].map50:
            steps.append(trial)
    found = [trial for trial in trials if not trial.references]
    figure = go.Figure(
        [
            go.Scatter(
                x=list(map(cost, steps)),
                y=[100 * trial.map50 for trial in steps],
                mode="lines",
                line={"shape": "hv", "color": _FRONT, "width": 1},
                hoverinfo="skip",
                showlegend=False,
            ),
            points(
                "Other designs", [t for t in found if t not in leaders], "top", color=_OTHER, size=7
            ),
            points("Front", [t for t in found if t in leaders], "top", color=_FRONT, size=10),
            points(
                "References",
                [trial for trial in trials if trial.references],
                "bottom",
                color=_REFERENCE,
                size=12,
                symbol="diamond",
            ),
        ]
    )
    figure.update_layout(
        template="plotly_white",
        height=420,
        margin={"l": 60, "r": 40, "t": 40, "b": 50},
        legend={"orientation": "h", "y": 1.12},
        xaxis={"title": f"{title}, log scale", "type": "log", "dtick": "D2", "tickformat": "~g"},
        yaxis={"title": "Validation mAP@0.5 (%)"},
    )
    return figure


def _side(trial: Trial, shown: list[Trial], usual: str) -> str:
    """A paper's design costs about what its baseline does, so the upper label goes above."""
    twins = [each for each in shown if each.references and 0.7 < each.gflops / trial.gflops < 1.4]
    above = len(twins) > 1 and trial.map50 == max(each.map50 for each in twins)
    return f"{'top' if above else usual} center"


def _details(trial: Trial) -> str:
    lines = [
        f"Trial {trial.number}: {trial.label}",
        f"mAP@0.5 {100 * trial.map50:.1f}, {trial.gflops:#.3g} GFLOPs, {trial.params:,} parameters",
        f"width {trial.design.choices['width']:g}, {trial.design.imgsz} px",
        *wording.changes(trial.design).split("; "),
    ]
    return "<br>".join(map(html.escape, lines))
