"""The sampler, in Optuna's terms."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from optuna import Study, TrialPruned
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from nas.sampling.choosing import Choice
from nas.sampling.grid import Grid, Params
from nas.sampling.history import History
from nas.sampling.quotes import Prices, Quoting, guess, quoted

_PROPOSED = "steelnas:proposed"  # Until a trial has asked for its parameters, only this shows them.
_PROPOSING = threading.Lock()


class FrontSampler(BaseSampler):
    """For studies whose first objective is a noisy score, and whose others are known beforehand.

    It proposes the point with the most expected hypervolume gain per unit of effort, and no point
    twice. When none of `space` is left it stops the study, and prunes the trial that asked.
    A numeric range counts as at most 1,025 levels. Optuna draws at random any value that a trial
    asks for outside the space, or with another range, and such a trial may be a repeat.

    Args:
        quote: A point's exact costs, effort and load. It needs `space`. Without it, costs are
            learnt from the trials.
        space: Without it, the space is what the trials have asked for so far.
        quotes_per_proposal: For a slow `quote`, which should cache. Other points get a guess.
        among: The only points that exist, where the space has gaps.
    """

    def __init__(
        self,
        quote: Quoting | None = None,
        space: dict[str, BaseDistribution] | None = None,
        *,
        seed: int | None = None,
        quotes_per_proposal: int | None = None,
        among: Sequence[Params] | None = None,
    ) -> None:
        self._quote, self._space, self._quotes, self._among = (
            quote,
            space,
            quotes_per_proposal,
            among,
        )
        if (quote or among) and not space:
            raise ValueError("`quote` and `among` need a `space`.")
        self._seed = np.random.SeedSequence(seed).entropy
        self._independent = RandomSampler(seed)
        self._grid = Grid({})
        self._asked: list[list[int]] = []

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        trials = study.get_trials(deepcopy=False)
        return self._space or {k: v for each in trials for k, v in each.distributions.items()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with _PROPOSING:
            others = [_as_proposed(t) for t in study.get_trials(False) if t.number != trial.number]
            if not self._space:  # One that failed in its first draws says nothing of the rest.
                others = [
                    t for t in others if t.state != TrialState.FAIL or _PROPOSED in t.system_attrs
                ]
            params = self._propose(study, others, search_space)
            if params is None and not self._space:
                return {}  # The objective may yet ask for something new.
            if params is None:
                with suppress(RuntimeError):  # With ask and tell there is no loop to stop.
                    study.stop()
                raise TrialPruned("No untried point is within the limits.")
            study._storage.set_trial_system_attr(trial._trial_id, _PROPOSED, params)
        return params

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def _propose(
        self, study: Study, trials: list[FrozenTrial], space: dict[str, BaseDistribution]
    ) -> dict[str, Any] | None:
        if space != self._grid.space:
            self._grid, self._asked = Grid(space), []
        grid = self._grid
        signs = np.where(np.equal(study.directions, StudyDirection.MINIMIZE), 1.0, -1.0)
        history = History.of(grid, trials, signs)
        random = np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=[len(trials)]))
        among = grid.encode(self._among) if self._among else None
        choice = Choice(grid, history, random, among)
        if self._quote is None:
            costs = guess(grid, history.complete, history.costs)
            best = choice.best(lambda codes: Prices(costs(codes), *np.zeros((2, len(codes)))))
        elif self._quotes is None:
            best = choice.best(partial(quoted, grid, self._quote, signs[1:]))
        else:
            prices = partial(quoted, grid, self._quote, signs[1:])
            best = choice.best_of_few(prices, self._asked, self._quotes)
        return None if best is None else grid.decode(best.tolist())


def _as_proposed(trial: FrozenTrial) -> FrozenTrial:
    """An unfinished or failed trial may not have asked for all of its parameters."""
    if trial.state in (TrialState.COMPLETE, TrialState.PRUNED):
        return trial
    whole, notes = copy(trial), trial.system_attrs
    whole.params = notes.get(_PROPOSED, {}) | notes.get("fixed_params", {}) | trial.params
    return whole
