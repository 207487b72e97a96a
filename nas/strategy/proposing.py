"""The next design: the sampler's choice among those within the limits and the time left."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState, create_trial

from nas.sampling import CURVE, FrontSampler, Quote
from nas.strategy.distributions import directions, distributions
from nas.strategy.goal import Amounts, Goal
from nas.strategy.planning import is_small
from nas.strategy.trial import Trial
from search_spaces.design import Design
from search_spaces.space import Space

_QUOTES = 2  # Counting a new design's costs takes up to 0.3 s.


class Proposer:
    def __init__(
        self,
        space: Space,
        goal: Goal,
        seed: int,
        amounts: Callable[[Design], Amounts],
        effort: Callable[[Design], float],
    ) -> None:
        self._space, self._goal, self._amounts, self._effort = space, goal, amounts, effort
        self._distributions, self._allowance = distributions(space), math.inf
        self._sampler = FrontSampler(
            self._quote, self._distributions, seed=seed, quotes_per_proposal=_QUOTES
        )
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._as_optuna = cache(self._convert)

    def exhausted(self, trials: Sequence[Trial]) -> bool:
        tried = {trial.design for trial in trials}
        return is_small(self._space) and tried.issuperset(self._space.designs())

    def propose(self, trials: Sequence[Trial], allowance: float = math.inf) -> Design | None:
        """An untried design within the limits, whose effort is within `allowance`."""
        # A scratch study, so that proposals which are turned down leave no trace in the record.
        study = optuna.create_study(directions=directions(self._goal), sampler=self._sampler)
        study.add_trials(map(self._as_optuna, trials))
        self._allowance = allowance
        try:
            return self._space.design(study.ask(self._distributions).params)
        except optuna.TrialPruned:
            return None

    def _quote(self, point: Mapping[str, Any]) -> Quote:
        design = self._space.design(point)
        amounts, effort = self._amounts(design), self._effort(design)
        loads = [*self._goal.loads(amounts).values(), effort / self._allowance]
        return Quote([math.log(amounts[each]) for each in self._goal.costs], effort, max(loads))

    def _convert(self, trial: Trial) -> FrozenTrial:
        """Choices that have no effect are left out, so that nothing is learnt of them."""
        outside = self._space.outside(trial.design)
        point = self._space.point(trial.design) | ({"outside": True} if outside else {})
        return create_trial(
            # `ask` would take up a waiting trial.
            state=TrialState["RUNNING" if trial.state == "WAITING" else trial.state],
            params=point,
            distributions={
                key: optuna.distributions.CategoricalDistribution([value])
                for key, value in point.items()
            },
            values=[trial.map50, *map(math.log, trial.costs)] if trial.score else None,
            user_attrs={CURVE: trial.curve},
            constraints={"limits": len(trial.over)},
        )
