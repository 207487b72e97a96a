import math
import re

import pytest

from nas.durations import parse_duration
from nas.strategy.planning import FULL, Budget, Confirming, Planner
from search_spaces.errors import UserError
from search_spaces.space_file import load_space


def seconds(design, epochs):
    return epochs * 10 * (design.choices["width"] / 0.25) * (design.imgsz / 128) ** 2


def planner(time, space="steel", trials=None, workers=2, confirming=None, **pins):
    budget = Budget(time, 40, trials, workers)
    return Planner(load_space(space).pinned(pins), 80, seconds, budget, confirming or Confirming())


def test_more_time_buys_epochs_up_to_a_full_schedule():
    epochs = [
        planner(time).plan(128, 128, None, FULL).epochs for time in (600, 1200, 1e5, math.inf)
    ]
    assert epochs[0] < epochs[1] < epochs[2] == epochs[3] == 30


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_the_plan_leaves_time_for_a_dozen_designs(workers):
    planning = planner(1500, workers=workers)
    plan = planning.plan(128, 128, None, FULL)
    assert not plan.too_short
    assert planning.duration(128, plan.epochs, 12) <= 1500


def test_the_top_size_falls_until_the_references_take_under_40_percent():
    planning = planner(7200)
    top = planning.top(640, 32, epochs=10)

    def share(size):
        references = planning.space.sized(size).reference_designs().values()
        return sum(seconds(design, 10) for design in references) / (2 * 7160)

    assert share(top) <= 0.4 < share(top + 32)
    assert planner(7200, imgsz=640).top(640, 32, 10) == planner(math.inf).top(640, 32, 10) == 640


def test_tiny_defects_keep_their_pixels_at_the_cost_of_epochs():
    usual = planner(7200).top(640, 32, None)
    assert planner(7200).top(640, usual + 32, None) == usual + 32
    assert usual + 32 < planner(7200).top(640, 640, None) < 640


@pytest.mark.parametrize("epochs", [None, 20])
def test_a_budget_too_small_names_one_that_would_do(epochs):
    with pytest.raises(UserError, match="--time 50s is too little") as error:
        planner(50).plan(128, 128, epochs, FULL)
    advised = parse_duration(re.search(r"--time (\S+) would do", str(error.value))[1])
    assert not planner(advised).plan(128, 128, epochs, FULL).too_short


def test_trials_too_short_to_rank_are_flagged():
    assert planner(200).plan(128, 128, None, FULL).too_short


def test_a_small_space_is_forecast_to_end_early():
    planning = planner(1e5, "odf")
    plan = planning.plan(128, 128, None, FULL)
    references = list(planning.space.sized(128).reference_designs().values())
    assert planning.forecast(plan, references, 0) == (6, 40 + 4 * 300)


def test_the_confirmation_is_planned_inside_the_budget():
    alone, confirmed = planner(3000), planner(3000, confirming=Confirming(seeds=3))
    plan = confirmed.plan(128, 128, None, FULL)
    assert plan.epochs < alone.plan(128, 128, None, FULL).epochs
    assert alone.reserve(plan) == 0 < confirmed.reserve(plan) <= 0.6 * 3000
    assert alone.duration(128, plan.epochs, 9) + confirmed.reserve(plan) <= 3000


def test_a_grid_gets_the_epochs_at_which_all_its_seeds_fit():
    grid = Confirming(seeds=3, grid=True)
    assert planner(2000, "odf", confirming=grid).plan(128, 128, None, FULL).epochs == 15
    with pytest.raises(UserError, match="training the grid for 20 epochs"):
        planner(2000, "odf", confirming=grid).plan(128, 128, 20, FULL)


def test_only_long_schedules_stop_trials_early():
    assert [planner(math.inf).plan(128, 128, e, FULL).stops for e in (None, 100, 200)] == [
        False,
        False,
        True,
    ]
    grid = planner(math.inf, "odf", confirming=Confirming(seeds=3, grid=True))
    assert not grid.plan(128, 128, 200, FULL).stops
