"""A space in Optuna's terms."""

from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial

from search_spaces.design import Design
from search_spaces.space import Space

DIRECTIONS = (StudyDirection.MAXIMIZE, StudyDirection.MINIMIZE, StudyDirection.MINIMIZE)


def distributions(space: Space) -> dict[str, BaseDistribution]:
    return {key: CategoricalDistribution(values) for key, values in space.options.items()}


def as_optuna(
    space: Space, design: Design, state: TrialState, values: list[float] | None = None
) -> FrozenTrial:
    """Choices that have no effect on `design` are left out, so that nothing is learnt of them."""
    point = {
        key: value for key, value in space.point(design).items() if value in space.options[key]
    }
    used = {key: each for key, each in distributions(space).items() if key in point}
    return create_trial(state=state, params=dict(point), distributions=used, values=values)
