"""What early scores say of final ones, and what stopping by them would save.

python benchmarks/early_scores.py benchmarks/results/learning-curves-neu-det.csv

The table comes from learning_curves.py.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from replay import saving
from scipy.stats import spearmanr
from tables import Table

from nas.strategy.front import front
from nas.strategy.stopping import should_stop
from nas.strategy.trial import Trial
from search_spaces.design import Design
from trials.records import Score

SCORES = ("score_1/4", "score_2/4", "score_3/4", "score")
ORDERS = 200
LIKE_COST = 2  # At most this factor apart, in FLOPs and in parameters.


def main() -> None:
    with Path(sys.argv[1]).open(newline="") as file:
        trials = [as_trial(row) for row in csv.DictReader(file) if row["seed"] == "0"]
    curves, costs = np.array([t.curve for t in trials]), np.log([t.costs for t in trials])
    like = np.triu((np.abs(costs[:, None] - costs) <= np.log(LIKE_COST)).all(axis=2), 1)
    beyond_cost = np.c_[np.ones(len(costs)), costs]
    beyond_cost = curves - beyond_cost @ np.linalg.lstsq(beyond_cost, curves)[0]
    small = np.array([trial.design.imgsz <= 128 for trial in trials])
    print(f"{len(trials)} designs. Rank correlation with the final score:")
    for look, name in enumerate(SCORES[:-1]):
        agree = np.subtract.outer(*[curves[:, look]] * 2) * np.subtract.outer(*[curves[:, -1]] * 2)
        every, within, unshrunk = (
            spearmanr(each[:, look], each[:, -1]).statistic
            for each in (curves, beyond_cost, curves[small])
        )
        print(
            f"{name}: {every:.2f}; with cost regressed out {within:.2f}; among the {small.sum()} "
            f"of up to 128 px {unshrunk:.2f}. Of {like.sum()} pairs of like cost, "
            f"{(agree[like] > 0).mean():.0%} keep their order."
        )
    table, random = Table([], costs, curves[:, -1:], None), np.random.default_rng(0)
    orders = [random.permutation(len(trials)) for _ in range(ORDERS)]
    whole, *stopped = ([replay(table, trials, o, parts) for o in orders] for parts in (0, 1, 2, 3))
    saved = ", ".join(f"{saving(whole, each, np.mean)[2]:.0%}" for each in stopped)
    print(f"At equal regret over {ORDERS} orders, stopping at each of those saves {saved}.")
    ideal = np.mean([foreseen(trials, order) for order in orders])
    print(f"Perfect foresight at half of the schedule would save {ideal:.0%}.")


def foreseen(trials: list[Trial], order: np.ndarray) -> float:
    """The share saved by stopping, half way, just those that an earlier trial will dominate."""
    ordered = [trials[row] for row in order]
    return np.mean([trial not in front(ordered[: n + 1]) for n, trial in enumerate(ordered)]) / 2


def as_trial(row: dict) -> Trial:
    curve = tuple(float(row[name]) for name in SCORES)
    design, score = (
        Design(tuple(json.loads(row["choices"]).items())),
        Score(curve[-1], 0, (), 0, 0, 0, 0),
    )
    costs = float(row["flops"]), int(row["params"])
    return Trial(0, design, (0, 0), (), *costs, 0, 0, state="COMPLETE", score=score, curve=curve)


def replay(table: Table, trials: list[Trial], order: np.ndarray, parts: int) -> np.ndarray:
    """A row per trial: the cost so far, in full trainings, and the regret."""
    finished, cost, curve = [], 0.0, []
    for row in order:
        trial, others = trials[row], [trials[each] for each in finished]
        stopped = parts and should_stop(trial, trial.curve[:parts], others)
        share = parts / len(SCORES) if stopped else 1
        finished += [row] * (share == 1)
        cost += share
        curve.append((cost, table.regret(finished)))
    return np.array(curve)


if __name__ == "__main__":
    main()
