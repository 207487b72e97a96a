"""The next design: Optuna's proposal, made smaller where the time left demands it."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from random import Random

import optuna
from optuna.trial import TrialState

from nas.strategy.distributions import DIRECTIONS, as_optuna, distributions
from nas.strategy.front import scored
from nas.strategy.planning import is_small
from nas.strategy.trial import Trial
from search_spaces.design import Design
from search_spaces.space import Space

_RANDOM_START = 8  # Scored trials, references included, before the sampler models them.
_ASKS = 8
_CANDIDATES = 3


class Proposer:
    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._seed = space, seed

    def exhausted(self, trials: Sequence[Trial]) -> bool:
        tried = {trial.design for trial in trials}
        return is_small(self._space) and tried.issuperset(self._space.designs())

    def propose(
        self,
        trials: Sequence[Trial],
        seconds: Callable[[Design], float],
        allowance: float = math.inf,
        limit: float = math.inf,
    ) -> Design | None:
        """An untried design that trains within `allowance`, or failing that within `limit`."""
        tried = {trial.design for trial in trials}
        quickest = []
        untried = (design for design in self._suggestions(trials) if design not in tried)
        for proposal in islice(untried, _CANDIDATES):
            versions = [design for design in self._shrinking(proposal) if design not in tried]
            if allowance == math.inf or seconds(proposal) <= allowance:
                return proposal
            if seconds(versions[-1]) <= allowance:
                return next(design for design in versions if seconds(design) <= allowance)
            quickest.append(versions[-1])
        return min((each for each in quickest if seconds(each) <= limit), key=seconds, default=None)

    def _suggestions(self, trials: Sequence[Trial]) -> Iterator[Design]:
        # A scratch study, so that suggestions which are turned down leave no trace in the record.
        random = Random(f"{self._seed}-{len(trials)}")
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=_RANDOM_START, seed=random.getrandbits(32), multivariate=False
        )
        study = optuna.create_study(directions=DIRECTIONS, sampler=sampler)
        for trial in scored(trials):
            values = [trial.map50, math.log(trial.gflops), math.log(trial.params)]
            study.add_trial(as_optuna(self._space, trial.design, TrialState.COMPLETE, values))
        options = distributions(self._space)
        asked = (self._space.design(study.ask(options).params) for _ in range(_ASKS))
        drawn = (self._space.sample(random) for _ in range(1000))
        return chain(asked, drawn, self._space.designs() if is_small(self._space) else ())

    def _shrinking(self, design: Design) -> Iterator[Design]:
        """The design, then ever narrower versions on ever smaller inputs."""
        yield design
        while True:
            lower = {
                key: [v for v in self._space.options.get(key, ()) if v < design.choices[key]]
                for key in ("width", "imgsz")
            }
            key = max(lower, key=lambda each: len(lower[each]))
            if not lower[key]:
                return
            design = design.changed({key: max(lower[key])})
            yield design
