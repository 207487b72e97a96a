"""The report's smaller plots, as HTML that relies on Plotly's script being in the page."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from plotly import graph_objects as go

from nas.confirmation.outcome import Outcome
from nas.confirmation.verdict import comparison_rows
from nas.pages.rendering import PALETTE
from nas.screen.text import printable
from nas.strategy.effects import Effect

BLUE, ORANGE, GREY = "#1f6fd6", "#d95f02", "#8a93a3"
_POINTS = "Points of mAP@0.5"


def embedded(name: str, traces: Sequence[go.Scatter], height: int = 360, **layout: Any) -> str:
    margin = {"l": 60, "r": 40, "t": 30, "b": 50}
    figure = go.Figure(
        traces, {"template": "plotly_white", "height": height, "margin": margin, **layout}
    )
    config = {"displayModeBar": False, "responsive": True}
    html: str = figure.to_html(full_html=False, include_plotlyjs=False, div_id=name, config=config)
    return html


def as_text(text: str) -> str:
    """Plotly reads tags in every label."""
    return escape(printable(text), quote=False)


def differences(outcome: Outcome) -> str:
    labels = [f"{row[0]} − {row[1]}" for row in comparison_rows(outcome)]
    found = [(each.difference.value, each.difference.margin) for each in outcome.comparisons]
    shown = [each.verdict in ("better", "worse") for each in outcome.comparisons]
    return _bars("differences", labels, found, shown)


def effects(worth: Sequence[Effect]) -> str:
    ranked = sorted(worth, key=lambda each: -each.value)
    found = [(each.value, each.margin) for each in ranked]
    return _bars("effects", [each.choice for each in ranked], found, [abs(v) > m for v, m in found])


def learning(curves: Mapping[str, tuple[int, Sequence[float]]]) -> str:
    """Each curve with its number of epochs."""
    traces = [
        go.Scatter(
            name=as_text(name),
            x=[epochs * part / len(curve) for part in range(1, len(curve) + 1)],
            y=[100 * value for value in curve],
        )
        for name, (epochs, curve) in curves.items()
    ]
    across, up = {"title": "Epoch", "rangemode": "tozero"}, {"title": "Validation mAP@0.5 (%)"}
    return embedded("learning", traces, xaxis=across, yaxis=up)


def precision(curves: Mapping[int, tuple[list[float], list[float]]], classes: Sequence[str]) -> str:
    traces = [
        go.Scatter(
            name=as_text(classes[label]),
            x=recall,
            y=precisions,
            mode="lines",
            line={"shape": "vh", "color": PALETTE[label % len(PALETTE)]},
        )
        for label, (recall, precisions) in curves.items()
    ]
    share = {"range": [0, 1.02], "tickformat": ".0%"}
    across, up = {"title": "Recall", **share}, {"title": "Precision", **share}
    return embedded("precision", traces, xaxis=across, yaxis=up, showlegend=True)


def _bars(name: str, labels: list[str], found: list[tuple[float, float]], shown: list[bool]) -> str:
    trace = go.Scatter(
        x=[100 * value for value, _ in found],
        y=list(map(as_text, labels)),
        error_x={"array": [100 * margin for _, margin in found], "color": GREY},
        mode="markers",
        marker={"size": 10, "color": [BLUE if each else GREY for each in shown]},
        hovertemplate="%{x:+.1f}<extra></extra>",
    )
    across = {"title": _POINTS, "zerolinecolor": "#1c2330", "rangemode": "tozero"}
    down = {"autorange": "reversed", "automargin": True, "type": "category"}
    return embedded(name, [trace], 110 + 28 * len(labels), xaxis=across, yaxis=down)
