"""The sampler in studies that have nothing to do with detectors."""

import math
import pickle

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from nas.sampling import CURVE, FrontSampler, Quote
from nas.sampling.staircase import Staircase

LAYERS = {f"layer{n}": CategoricalDistribution(["skip", "good", "poor"]) for n in range(8)}


def size(params):
    return 1 + sum(block != "skip" for block in params.values())


def skill(params):
    return sum({"skip": 0, "good": 1, "poor": 0.2}[block] for block in params.values())


def by_size(params):
    return Quote([size(params)])


def study_of(sampler, *directions):
    return optuna.create_study(directions=directions or ("maximize", "minimize"), sampler=sampler)


def searched(sampler, trials, noise=0.1):
    study, random = study_of(sampler), np.random.default_rng(0)
    for _ in range(trials):
        trial = study.ask(LAYERS)
        study.tell(trial, [skill(trial.params) + noise * random.normal(), size(trial.params)])
    return study


@pytest.mark.parametrize("quotes", [None, 3])
def test_it_finds_most_of_a_front_of_9_among_6561_points_in_25_trials(quotes):
    study = searched(FrontSampler(by_size, LAYERS, seed=0, quotes_per_proposal=quotes), 25)
    assert len({size(t.params) for t in study.trials if "poor" not in t.params.values()}) >= 7


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_it_needs_no_arguments_and_takes_every_kind_of_parameter(direction, sign):
    def objective(trial):
        rate = trial.suggest_float("rate", 1e-5, 1, log=True)
        depth, step = trial.suggest_int("depth", 1, 200), trial.suggest_float("s", 0, 1, step=0.25)
        kind = trial.suggest_categorical("kind", [None, "b", 3, False])
        extra = trial.suggest_int("extra", 2, 64, log=True) / 64 if kind == "b" else 1
        return sign * (abs(math.log10(rate) + 3) + abs(depth - 60) / 100 + step + extra)

    study = study_of(FrontSampler(seed=0), direction)
    study.optimize(objective, 40)
    assert sign * study.best_value < 1.3
    assert len({repr(trial.params) for trial in study.trials}) == 40


def test_without_quotes_it_learns_the_costs():
    study = searched(FrontSampler(seed=0), 30)
    assert len({size(t.params) for t in study.trials if "poor" not in t.params.values()}) >= 6


def test_a_conditional_space_is_tried_once_through_and_then_the_study_stops():
    def objective(trial):
        deep = trial.suggest_categorical("deep", [False, True])
        return trial.suggest_int("depth", 1, 4) if deep else 0

    space = {"deep": CategoricalDistribution([False, True]), "depth": IntDistribution(1, 4)}
    study = study_of(FrontSampler(space=space, seed=0), "maximize")
    study.optimize(objective, 20)
    assert sorted(trial.params.get("depth", 0) for trial in study.trials[:-1]) == [0, 1, 2, 3, 4]
    assert study.trials[-1].state == TrialState.PRUNED


def test_trials_that_run_at_once_spread_along_the_front():
    study = searched(FrontSampler(by_size, LAYERS, seed=0), 10)
    assert len({size(study.ask(LAYERS).params) for _ in range(4)}) >= 3


def test_threads_get_different_points():
    study = study_of(FrontSampler(space={"n": IntDistribution(1, 12)}, seed=0), "maximize")
    study.optimize(lambda trial: trial.suggest_int("n", 1, 12), 12, n_jobs=4)
    assert sorted(trial.params["n"] for trial in study.trials) == list(range(1, 13))


def test_every_third_proposal_goes_for_the_best_score_however_dear():
    space = {"size": IntDistribution(1, 200)}
    study = study_of(FrontSampler(lambda params: Quote([math.log(params["size"])]), space, seed=0))
    for start in (1, 10, 100):
        study.enqueue_trial({"size": start})
    for _ in range(15):
        chosen = (trial := study.ask(space)).params["size"]
        study.tell(trial, [1 + math.sqrt(chosen), math.log(chosen)])
    sizes = [trial.params["size"] for trial in study.trials]
    assert min(sizes[5::3]) > 160 and np.median(sizes[3::3] + sizes[4::3]) < 80


def test_it_prefers_the_less_effort_of_two_like_points():
    space = LAYERS | {"way": CategoricalDistribution(["quick", "slow"])}
    for cheap in ("quick", "slow"):

        def quote(params, cheap=cheap):
            return Quote([size(params)], effort=1 if params["way"] == cheap else 30)

        study = study_of(FrontSampler(quote, space, seed=0))
        for trial in searched(FrontSampler(by_size, LAYERS, seed=0), 8).trials:
            study.add_trial(trial)
        assert {study.ask(space).params["way"] for _ in range(3)} == {cheap}


@pytest.mark.parametrize("quotes", [None, 3])
def test_no_point_over_a_limit_is_proposed(quotes):
    def quote(params):
        return Quote([size(params)], load=size(params) / 4)

    study = searched(FrontSampler(quote, LAYERS, seed=0, quotes_per_proposal=quotes), 15)
    assert max(size(trial.params) for trial in study.trials) == 4


def test_after_two_quotes_over_the_limit_it_asks_for_a_third_before_taking_a_leftover():
    loads, coming = {}, []

    def quote(params):
        key = tuple(params.values())
        if key not in loads:
            loads[key] = coming.pop(0) if coming else 0.5
        return Quote([size(params)], load=loads[key])

    study = searched(FrontSampler(quote, LAYERS, seed=0, quotes_per_proposal=2), 8)
    coming += [1.1, 1.1, 0.9]
    proposed = study.ask(LAYERS).params
    assert not coming and loads[tuple(proposed.values())] < 1


def test_it_learns_from_stopped_trials():
    space = {"kind": CategoricalDistribution(list("abc")), "n": IntDistribution(1, 40)}

    def next_kinds(best):
        study = study_of(FrontSampler(space=space, seed=0), "maximize")
        for n in range(1, 40, 5):
            early = 5 + (-1) ** n * 0.5 + n / 100
            ended = {"distributions": space, "user_attrs": {CURVE: [early]}}
            study.add_trial(create_trial(params={"kind": "a", "n": n}, value=2 * early, **ended))
            for kind in "bc":
                ended["user_attrs"] = {CURVE: [7 if kind == best else 2]}
                params = {"kind": kind, "n": n}
                study.add_trial(create_trial(state=TrialState.PRUNED, params=params, **ended))
        return study.ask(space).params["kind"]

    assert [next_kinds("b"), next_kinds("c")] == ["b", "c"]


def test_equal_scores_and_infinite_ones_do_no_harm():
    study = study_of(FrontSampler(by_size, LAYERS, seed=0))
    for number in range(8):
        trial = study.ask(LAYERS)
        study.tell(trial, [-math.inf if number == 4 else 0.0, size(trial.params)])
    assert len({repr(trial.params) for trial in study.trials}) == 8


def test_a_pickled_study_goes_on_alike():
    study = searched(FrontSampler(by_size, LAYERS, seed=0), 5)
    assert pickle.loads(pickle.dumps(study)).ask(LAYERS).params == study.ask(LAYERS).params


def test_a_quote_of_the_wrong_length_is_named():
    with pytest.raises(ValueError, match="needs 1 costs"):
        searched(FrontSampler(lambda _: Quote([1, 2]), LAYERS), 1)


def test_a_failure_half_way_through_the_parameters_bans_no_other_point():
    def objective(trial):
        kind = trial.suggest_categorical("kind", ["a", "b"])
        if trial.number in (0, 2, 3):
            raise OSError
        return trial.suggest_int("n", 1, 99) + 100 * (kind == "b")

    study = study_of(FrontSampler(seed=0), "maximize")
    study.optimize(objective, 15, catch=OSError)
    assert len(study.trials) == 15 and study.best_value > 190


def test_an_infeasible_trial_is_no_part_of_the_front(monkeypatch):
    def staircase(scores, costs, *others):
        fronts.append(costs.ravel().tolist())
        return Staircase(scores, costs, *others)

    fronts, space = [], {"n": IntDistribution(1, 9)}
    monkeypatch.setattr("nas.sampling.choosing.Staircase", staircase)
    study = study_of(FrontSampler(space=space, seed=0))
    for n in range(1, 6):
        ended = {"values": [n, n], "constraints": {"even": n % 2}}
        study.add_trial(create_trial(params={"n": n}, distributions=space, **ended))
    study.ask(space)
    assert fronts == [[2, 4]]
