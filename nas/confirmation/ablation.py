"""A grid as the table that a paper needs: for the report, as CSV and as LaTeX."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import mean, stdev

from nas.confirmation.intervals import ALPHA, Interval
from nas.confirmation.outcome import Confirmed, Outcome
from nas.confirmation.verdict import method, points, span
from search_spaces.choices import STOCK, Value
from search_spaces.space import TIE, Space

TICK = "✓"
_METRICS = {"precision": "P", "recall": "R", "map50": "mAP@0.5", "map50_95": "mAP@0.5:0.95"}
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "±": r"$\pm$",
    "Δ": r"$\Delta$",
    TICK: r"$\surd$",
}


@dataclass(frozen=True)
class Ablation:
    space: Space
    outcome: Outcome
    latencies: Mapping[str, float]  # Milliseconds, by design id.

    def table(self) -> list[list[str]]:
        """A header, then a row per design, in percent."""
        changes = self._changes()
        header = ["Design", *changes.values(), *_METRICS.values(), "Δ mAP@0.5"]
        rows = [[*header, "Params (M)", "GFLOPs", "Latency (ms)"]]
        for each in self._designs():
            compared = self.outcome.between(each.name, self.outcome.lineup.baseline)
            gain = compared and compared.difference
            latency = self.latencies.get(each.contender.design.id)
            rows.append(
                [
                    each.name,
                    *(TICK * self._has(each, change) for change in changes),
                    *(" ± ".join(map(points, _spread(each, metric))) for metric in _METRICS),
                    f"{points(gain.value, '+')} ({span(gain, '+')})" if gain else "",
                    f"{each.params / 1e6:.2f}",
                    f"{each.gflops:#.3g}",
                    f"{latency:.1f}" if latency else "",
                ]
            )
        return rows

    def effects(self) -> dict[str, Interval]:
        """Each change's mean gain, over the pairs of designs that differ in nothing else."""
        pairs = {title: self._pairs(change) for change, title in self._changes().items()}
        effects = {}
        for title, found in pairs.items():
            signs: dict[str, float] = defaultdict(float)
            for changed, unchanged in found:
                signs[changed] += 1 / len(found)
                signs[unchanged] -= 1 / len(found)
            if found:
                effects[title] = self.outcome.evidence.contrast(signs, ALPHA / len(pairs))
        return effects

    def effects_table(self) -> list[list[str]]:
        rows = [[t, points(e.value, "+"), span(e, "+")] for t, e in self.effects().items()]
        scope = "of the images alone" if self.outcome.seed_noise is None else "all at once"
        return [["Change", "Mean gain over the grid", f"95% intervals, {scope}"], *rows]

    def caption(self) -> str:
        return f"{method(self.outcome)} ± is the standard deviation over a design's seeds."

    def csv(self) -> str:
        """In fractions, with a number per cell."""
        rows = []
        for each in self._designs():
            row: dict[str, object] = {"design": each.name, "seeds": len(each.runs)}
            row |= {title: int(self._has(each, key)) for key, title in self._changes().items()}
            for metric in _METRICS:
                row |= dict(
                    zip((metric, f"{metric}_sd"), [*_spread(each, metric), ""], strict=False)
                )
            compared = self.outcome.between(each.name, self.outcome.lineup.baseline)
            for column, field in (("gain", "value"), ("gain_low", "low"), ("gain_high", "high")):
                row[column] = compared and getattr(compared.difference, field)
            row["verdict"] = compared and compared.verdict
            latency = self.latencies.get(each.contender.design.id)
            rows.append(row | {"params": each.params, "gflops": each.gflops, "latency_ms": latency})
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def latex(self, data: str) -> str:
        """It needs the `graphicx` package."""
        header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in self.table())
        ticks = len(self._changes())
        lines = [
            r"\begin{table*}",
            rf"\caption{{{_escaped(f'Ablation on {data}. {self.caption()}')}}}",
            r"\resizebox{\textwidth}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * ticks}{'r' * (len(self.table()[0]) - ticks - 1)}}}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def _changes(self) -> dict[tuple[str, Value], str]:
        """Each departure from the baseline that the space offers, with its column's title."""
        return {
            (key, value): _title(key, value)
            for key, values in self.space.options.items()
            for value in values
            if value != self._usual(key)
        }

    def _usual(self, key: str) -> Value:
        base = next(c for c in self.outcome.lineup.contenders if "baseline" in c.roles).design
        first, values = key.split(TIE)[0], self.space.options[key]
        stock = STOCK[first] if STOCK[first] in values else values[0]
        return dict(base.items).get(first, stock)

    def _pairs(self, change: tuple[str, Value]) -> list[tuple[str, str]]:
        """The name of each design with the change, and that of the same design without it."""
        names = {each.contender.design: name for name, each in self.outcome.designs.items()}
        undone = dict.fromkeys(change[0].split(TIE), self._usual(change[0]))
        return [
            (name, names[without])
            for name, each in self.outcome.designs.items()
            if self._has(each, change)
            and (without := each.contender.design.changed(undone)) in names
        ]

    def _has(self, design: Confirmed, change: tuple[str, Value]) -> bool:
        return self.space.point(design.contender.design).get(change[0]) == change[1]

    def _designs(self) -> list[Confirmed]:
        def order(design: Confirmed) -> tuple[int, list[bool]]:
            lacks = [not self._has(design, change) for change in self._changes()]
            return lacks.count(False), lacks

        return sorted(self.outcome.designs.values(), key=order)


def _title(key: str, value: Value) -> str:
    if key.startswith("layer"):
        return f"{value} at {key.replace('layer', '').replace(TIE, ', ')}"
    if isinstance(value, bool):
        return key if value else f"no {key}"
    return str(value) if key == "pooling" else f"{key} {value}"


def _spread(design: Confirmed, metric: str) -> list[float]:
    """The mean over seeds, and the standard deviation if there are several."""
    values = [getattr(score, metric) for score in design.scores]
    return [mean(values), stdev(values)] if len(values) > 1 else values


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))
