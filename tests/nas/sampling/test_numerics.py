import numpy as np
import pytest
from optuna._hypervolume import compute_hypervolume
from optuna.distributions import CategoricalDistribution, FloatDistribution
from scipy.optimize import approx_fprime

from nas.sampling.accuracy import AccuracyModel, Belief
from nas.sampling.grid import Grid
from nas.sampling.kernel import Gram, Kernel
from nas.sampling.staircase import Staircase
from nas.sampling.warp import Warp

BLOCKS = CategoricalDistribution(list("abc"))
GRID = Grid({"one": BLOCKS, "two": BLOCKS, "rate": FloatDistribution(0, 1)})


@pytest.mark.parametrize("costs", [1, 2, 3])
def test_the_gain_of_a_point_is_the_hypervolume_that_it_adds(costs):
    points = np.random.default_rng(costs).integers(1, 9, (40, 1 + costs)) / 10
    known, new, corner = points[:6], points[6:], np.ones(1 + costs)
    stairs = Staircase(-known[:, 0], known[:, 1:], -1, corner[1:])
    gains = (stairs.areas(new[:, 1:]) * (-new[:, :1] - stairs.levels).clip(0)).sum(axis=1)
    after = [compute_hypervolume(np.vstack([known, each]), corner) for each in new]
    assert gains == pytest.approx(after - np.array(compute_hypervolume(known, corner)))
    assert gains.max() > 0


def test_the_expected_excess_agrees_with_a_simulation():
    seen, levels = np.array([0.1, 0.6, 0.9]), np.array([0.2, 0.7, 1.5])
    warp = Warp.of(seen, 0.1, 0.1)
    assert warp.scores(warp.values) == pytest.approx(seen)
    belief = Belief(warp, np.array([0.3]), np.array([0.6]))
    scores = warp.scores(np.random.default_rng(0).normal(0.3, 0.6, (200_000, 1)))
    assert belief.excess(levels)[0] == pytest.approx((scores - levels).clip(0).mean(0), abs=2e-3)


def test_the_fitted_covariance_is_the_one_that_predicts_and_its_slopes_are_right():
    random, kernel = np.random.default_rng(0), Kernel(GRID)
    codes, hyper = GRID.draw(9, random), random.normal(size=kernel.size)
    gram, pull = Gram(kernel, codes), random.normal(size=(9, 9))
    numeric = approx_fprime(hyper, lambda each: (gram.at(each) * pull).sum())
    assert gram.at(hyper) == pytest.approx(kernel.between(hyper, codes, codes))
    assert gram.at(hyper).diagonal() == pytest.approx(kernel.variance(hyper, codes))
    assert gram.slopes(pull) == pytest.approx(numeric, abs=1e-4)


def test_the_model_is_nearer_the_truth_than_the_noisy_scores_are():
    random = np.random.default_rng(0)
    codes = GRID.draw(60, random)
    true = codes[:, 0] + 2 * np.sin(codes[:, 2] / 400)
    seen = true + 0.5 * random.normal(size=60)
    believed = AccuracyModel(GRID, codes, seen, np.zeros(60), codes[:0]).predict(codes).median
    assert np.std(believed - true) < 0.75 * np.std(seen - true)


def test_a_floor_is_found_where_many_designs_learnt_nothing_and_only_there():
    def floor(scores):
        return AccuracyModel(GRID, codes, scores, np.zeros(20), codes[:0]).predict(codes).warp.floor

    random = np.random.default_rng(0)
    codes = GRID.draw(20, random)
    assert floor(0.95 / (1 + np.exp((500 - codes[:, 2]) / 60))) > -0.1
    assert floor(codes[:, 2] / 1000 + 0.05 * random.normal(size=20)) < -1
