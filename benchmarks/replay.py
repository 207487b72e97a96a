"""One search of a table, by one sampler."""

import warnings
from itertools import islice

import numpy as np
from optuna import samplers
from optuna.trial import TrialState
from tables import Table

from nas.sampling import CURVE, FrontSampler, Quote
from nas.strategy.stopping import hopeless

TRIALS = 100
OURS = "steelnas"
PEERS = {
    "GP": samplers.GPSampler,
    "TPE": samplers.TPESampler,
    # With its default of 50, half of the trials would be random.
    "NSGA-II": lambda seed: samplers.NSGAIISampler(seed=seed, population_size=15),
    "Random": samplers.RandomSampler,
}


def our_sampler(table: Table, seed: int, quotes: int | None = None) -> FrontSampler:
    return FrontSampler(
        lambda params: Quote(table.costs[table.row(params)]),
        table.space,
        seed=seed,
        among=None if table.complete else table.choices,
        quotes_per_proposal=quotes,
    )


def replay(table: Table, sampler, seed: int, noise: float, trials: int = TRIALS) -> list:
    """Each trial's row, and the score that it saw."""
    random, seen = np.random.default_rng([seed, 1]), []
    study, asked = table.trials(sampler, seed)
    with warnings.catch_warnings(action="ignore"):
        for trial, row in islice(asked, trials):
            seen.append((row, table.noisy(row, noise, random)))
            study.tell(trial, [seen[-1][1], *table.costs[row]])
    return seen


def replay_stopping(
    table: Table, sampler, seed: int, early_cost: float | None, budget: int
) -> np.ndarray:
    """A row per finished trial: the cost so far, in full trainings, and the regret."""
    random, finished, cost, curve = np.random.default_rng([seed, 1]), {}, 0.0, []
    study, asked = table.trials(sampler, seed)
    for trial, row in islice(asked, 10 * budget):
        early, score = table.early[row], table.noisy(row, 0, random)
        trial.set_user_attr(CURVE, [early])
        cheaper = (each for each in finished if (table.costs[each] <= table.costs[row]).all())
        rivals = [table.early[each] for each in cheaper]
        if early_cost and hopeless(early, rivals, list(finished.values())):
            study.tell(trial, state=TrialState.PRUNED)
            cost += early_cost
            continue
        study.tell(trial, [score, *table.costs[row]])
        finished[row], cost = (early, score), cost + 1
        curve.append((cost, table.regret(list(finished))))
        if cost >= budget:
            break
    return np.array(curve)


def saving(whole: list, stopped: list, average=np.median) -> tuple[float, float, float]:
    """The worse final regret of the two, what stopping needs for it, and the share that it saves.

    Each run is rows of the cost so far and the regret.
    """
    costs = np.arange(1, max(run[-1, 0] for run in whole) + 0.01, 0.05)

    def curve(runs: list) -> np.ndarray:
        at = [run[np.searchsorted(run[:, 0], costs + 1e-9) - 1, 1] for run in runs]
        return average(at, axis=0)

    without, with_it = curve(whole), curve(stopped)
    regret = max(without[-1], with_it[-1])
    before, after = (costs[np.argmax(each <= regret)] for each in (without, with_it))
    return regret, after, 1 - after / before
