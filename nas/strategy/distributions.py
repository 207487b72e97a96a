"""A space in Optuna's terms."""

from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial

from nas.strategy.goal import Goal
from search_spaces.design import Design
from search_spaces.space import Space


def directions(goal: Goal) -> list[StudyDirection]:
    return [StudyDirection.MAXIMIZE, *[StudyDirection.MINIMIZE] * len(goal.costs)]


def distributions(space: Space) -> dict[str, BaseDistribution]:
    return {key: CategoricalDistribution(values) for key, values in space.options.items()}


def waiting_trial(space: Space, design: Design) -> FrozenTrial:
    """Choices that have no effect on `design` are left out."""
    point = {
        key: value for key, value in space.point(design).items() if value in space.options[key]
    }
    used = {key: each for key, each in distributions(space).items() if key in point}
    return create_trial(state=TrialState.WAITING, params=dict(point), distributions=used)
