from random import Random

import optuna
import pytest

from nas.strategy.distributions import directions
from nas.strategy.front import front, picks
from nas.strategy.goal import Goal


@pytest.mark.parametrize("seed", range(5))
def test_the_front_is_optunas_ties_included(trial, seed):
    random = Random(seed)
    values = [[random.randint(1, 6) for _ in range(3)] for _ in range(40)]
    study = optuna.create_study(directions=directions(Goal()))
    study.add_trials(optuna.create_trial(values=each) for each in values)
    ours = [[each.map50, each.gflops, each.params] for each in front(trial(*v) for v in values)]
    assert sorted(ours) == sorted(each.values for each in study.best_trials)


def test_lean_is_the_cheapest_within_a_standard_error_of_best(trial):
    best, lean = trial(0.70, 2.0), trial(0.692, 0.5)
    others = [trial(0.695, 1.0), trial(0.68, 0.1), trial(0.9, 0.01, state="FAIL")]
    assert picks([lean, *others, best]) == {"best": best, "lean": lean}
    assert picks(others[-1:]) == {}
