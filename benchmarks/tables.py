"""A table of trained architectures, on which looking up a row stands in for a trial."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import optuna
from optuna._hypervolume import compute_hypervolume
from optuna.distributions import CategoricalDistribution

DIRECTIONS = ("maximize", "minimize", "minimize")
STARTS = 4  # Random rows that every sampler is given, as a search is given its references.
_ONE_SCORE_NOISE = 1.0


@dataclass
class Table:
    choices: list[dict]
    costs: np.ndarray  # (rows, 2): log FLOPs and log parameters.
    scores: np.ndarray  # (rows, training seeds), in percent.
    early: np.ndarray | None

    @cached_property
    def space(self) -> dict[str, CategoricalDistribution]:
        return {
            name: CategoricalDistribution(sorted({row[name] for row in self.choices}))
            for name in self.choices[0]
        }

    @cached_property
    def complete(self) -> bool:
        return len(self._rows) == np.prod([float(len(d.choices)) for d in self.space.values()])

    def row(self, params: dict) -> int:
        """Where the table lacks these choices, the row that differs in the fewest."""
        key = tuple(params[name] for name in self.space)
        if key in self._rows:
            return self._rows[key]
        return int((self._cells == np.array(key, object)).sum(axis=1).argmax())

    def noisy(self, row: int, noise: float, random: np.random.Generator) -> float:
        """One seed's score, with noise added until it has at least this standard deviation."""
        added = np.sqrt(max(noise**2 - self.seed_variance, 0))
        if self.scores.shape[1] == 1:
            added = max(added, _ONE_SCORE_NOISE)
        return float(random.choice(self.scores[row]) + added * random.normal())

    def regret(self, rows: Sequence[int]) -> float:
        """The hypervolume that these rows lack, in percent of the unit cube."""
        return 100 * (self._whole - compute_hypervolume(self._losses[list(rows)], np.ones(3)))

    def starts(self, seed: int) -> list[int]:
        return np.random.default_rng(seed).choice(len(self.choices), STARTS, replace=False).tolist()

    def trials(self, sampler, seed: int) -> tuple[optuna.Study, Iterator[tuple[optuna.Trial, int]]]:
        """A study, and its trials with their rows. The caller tells each one's result."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(directions=DIRECTIONS, sampler=sampler)
        for row in self.starts(seed):
            study.enqueue_trial(self.choices[row])
        asked = (study.ask(self.space) for _ in self.choices)
        return study, ((trial, self.row(trial.params)) for trial in asked)

    @cached_property
    def _rows(self) -> dict[tuple, int]:
        return {tuple(each.values()): row for row, each in enumerate(self.choices)}

    @cached_property
    def _cells(self) -> np.ndarray:
        return np.array([list(each.values()) for each in self.choices], object)

    @cached_property
    def seed_variance(self) -> float:
        return self.scores.var(axis=1, ddof=1).mean() if self.scores.shape[1] > 1 else 0

    @cached_property
    def _losses(self) -> np.ndarray:
        losses = np.c_[-self.scores.mean(axis=1), self.costs]
        spans = np.ptp(losses, axis=0)
        return np.where(spans > 0, (losses - losses.min(axis=0)) / np.maximum(spans, 1e-12), 0)

    @cached_property
    def _whole(self) -> float:
        return compute_hypervolume(self._losses, np.ones(3))


@cache
def read_table(path: Path) -> Table:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))

    def numbers(*names: str) -> np.ndarray:
        return np.array([[float(row[name]) for name in names] for row in rows])

    columns = {n: _typed([row[n] for row in rows]) for n in rows[0] if n.startswith("choice_")}
    return Table(
        choices=[
            dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)
        ],
        costs=np.log(numbers("flops", "params")),
        scores=numbers(*(name for name in rows[0] if name.startswith("score_"))),
        early=numbers("early_score")[:, 0] if "early_score" in rows[0] else None,
    )


def _typed(texts: list[str]) -> list:
    try:
        return list(map(float, texts))
    except ValueError:
        return texts
