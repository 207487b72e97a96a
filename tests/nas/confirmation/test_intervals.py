import numpy as np
import pytest
from scipy import stats

from benchmarks.verdicts import Scenario, Simulation, simulate
from nas.confirmation.intervals import Evidence
from trials.resampling import Bootstrap


@pytest.fixture(scope="module")
def detections():
    simulation = Simulation(Scenario("", images=60), np.random.default_rng(0))
    return simulation.trainings(60, [0.0], seeds=1)[0][0][1]


def evidence(detections, groups=range(60), **scores):
    runs = {name: [(score, detections) for score in each] for name, each in scores.items()}
    return Evidence(runs, Bootstrap(groups, 300))


def test_where_images_cancel_a_difference_is_students_pooled_t(detections):
    a, b = [0.71, 0.73, 0.76], [0.69, 0.70]
    (found,) = evidence(detections, a=a, b=b).compare(("a", "b"), [])
    expected = stats.ttest_ind(a, b).confidence_interval(0.96)
    assert (found.difference.low, found.difference.high) == pytest.approx(tuple(expected))


def test_a_mean_of_four_differences_has_half_the_margin_of_one(detections):
    found = evidence(detections, **{name: [0.7, 0.72] for name in "abcdefgh"})
    mean = found.contrast(dict(zip("abcdefgh", [0.25, -0.25] * 4, strict=True)), 0.05)
    assert mean.margin == pytest.approx(found.contrast({"a": 1, "b": -1}, 0.05).margin / 2)


def test_other_comparisons_widen_with_their_number(detections):
    found = evidence(detections, a=[0.7, 0.71], b=[0.6, 0.62], c=[0.5, 0.52])
    main, alone = found.compare(("a", "b"), [("a", "c")])
    shared = found.compare(None, [("a", "c"), ("b", "c")])[0]
    assert main.difference.margin < alone.difference.margin < shared.difference.margin
    assert (main.verdict, main.turned().verdict) == ("better", "worse")


def test_images_of_one_source_are_not_independent_evidence(detections):
    apart = evidence(detections, a=[0.7, 0.7]).of("a")
    assert evidence(detections, np.arange(60) // 20, a=[0.7, 0.7]).of("a").margin > apart.margin


def test_a_short_simulation_finds_honest_intervals():
    rates = simulate(Scenario("", images=90, classes=2, designs=3, gain=0), runs=200)
    assert min(rates.designs_covered, rates.main_covered) >= 0.93 and rates.any_winner <= 0.06
    assert simulate(Scenario("", classes=2, designs=2, gain=0.15), runs=10).gain_found == 1
