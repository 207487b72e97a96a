"""A whole search by a simulated clock, on a machine of any speed."""

import math
from itertools import product
from random import Random

import pytest

from nas import searching
from nas.search import search
from nas.strategy.trial import Trial
from search_spaces.cost import Cost
from trials.records import Score, Update

START_UP, PROPOSING, CHANGE_OVER, TIMING, WRITING_UP = 10, 0.4, 0.6, 4, 9  # Seconds on a fast core.


class WrittenUp(Exception):
    pass


def cost_of(blueprint):
    """A rough formula, as counting thousands of designs would take minutes."""
    choices, pixels = blueprint.design.choices, math.prod(blueprint.shape)
    width, extras = choices["width"], sum(str(value).count("_") for value in choices.values())
    flops = 2.4e5 * width**2 * pixels * {"P4-P5": 0.7, "P3-P5": 1, "P2-P5": 1.6}[choices["levels"]]
    return Cost(int(flops), int(4e7 * width**2), 175 + 25 * extras, int(600 * width * pixels))


@pytest.fixture
def share_used(monkeypatch, plates, tmp_path):
    """The share of `minutes` that a search takes, where `yolo11n` steps in `step` seconds."""

    def run(minutes, step, workers, slowness=1, **settings):
        now, random = [0.0], Random(0)

        def step_seconds(job, *_):
            cost = cost_of(job.blueprint)
            aux = 1.25 if job.blueprint.design.choices["aux_head"] else 1
            return step * aux * (0.4 * cost.tensors / 175 + 0.6 * (cost.flops / 6e7) ** 0.7)

        def run_trials(agenda, machine):
            now[0] += START_UP * slowness
            running: dict[Trial, tuple[float, float]] = {}
            while not agenda.must_stop():
                while len(running) < workers and (trial := agenda.start_next()):
                    now[0] += PROPOSING * slowness
                    job, outputs = agenda.work_for(trial)
                    outputs.weights.parent.mkdir(exist_ok=True)
                    outputs.weights.touch()
                    outputs.detections.touch()
                    seconds = step_seconds(job) * (3 * job.epochs + 12) * random.gauss(1.1, 0.04)
                    running[trial] = now[0] + CHANGE_OVER * slowness + seconds, seconds
                if not running:
                    return
                trial = min(running, key=running.get)
                if running[trial][0] > now[0] + 4:  # Lets the deadline strike in a trial.
                    now[0] += 4
                    continue
                now[0], seconds = running.pop(trial)
                skill = 0.7 + 0.02 * math.log(trial.gflops) + random.gauss(0, 0.012)
                score = Score(skill, 0.012, (), 0.2, 0.5, 0.5, 0.3)
                agenda.hear(trial.number, Update(1, seconds, 1.0, score))

        def milliseconds(blueprint, _):
            now[0] += TIMING * slowness
            return cost_of(blueprint).gflops * 20 * random.lognormvariate(0, 0.2)

        def write_up(request, *_, timed):
            now[0] += WRITING_UP * slowness
            raise WrittenUp

        def conclude(agenda):
            run.unconfirmed = list(agenda._lineup.missing(agenda._searched + agenda.ledger.trials))
            run.confirmed = len(agenda._lineup.contenders)
            now[0] += slowness * 0.3 * sum(len(each.seeds) for each in agenda._lineup.contenders)
            now[0] += step * sum(len(each.seeds) for each in agenda._lineup.contenders)

        run.unconfirmed, run.confirmed = [], 0
        for name in ("time.monotonic", "nas.search._now"):
            monkeypatch.setattr(name, lambda: now[0])
        monkeypatch.setattr("nas.workload.cost_of", cost_of)
        monkeypatch.setattr("nas.workload.step_seconds", step_seconds)
        monkeypatch.setattr("nas.gauge.untrained_milliseconds", milliseconds)
        monkeypatch.setattr(searching, "slowness", lambda: slowness)
        monkeypatch.setattr(searching, "run_trials", run_trials)
        monkeypatch.setattr(searching, "write_up", write_up)
        monkeypatch.setattr(searching.ConfirmationAgenda, "conclude", conclude)
        with pytest.raises(WrittenUp):
            search(
                data=plates, out=tmp_path / "run", time=f"{minutes}m", workers=workers, **settings
            )
        return now[0] / (60 * minutes)

    return run


def cases():
    """A few for every run of the tests, and the rest for `make faults`."""
    quick = [(10, 0.2, 2, 1, 3), (10, 0.6, 2, 3, 3), (30, 1, 8, 1, 0), (480, 20, 1, 3, 3)]
    quick += [(10, 1, 8, 3, 3)]  # Trials still run when a slow reference becomes the best.
    grid = product((10, 30, 120, 480), ((0.3, 1), (3, 3)), (1, 2, 8), (0, 3))
    for minutes, (step, slowness), workers, seeds in grid:
        # Longer budgets get larger data, so that none buys more than some hundred trials.
        case = minutes, step * max(minutes * workers / 240, 0.2), workers, slowness, seeds
        if case not in quick:
            yield pytest.param(*case, marks=pytest.mark.long)
    yield from quick


@pytest.mark.parametrize(("minutes", "step", "workers", "slowness", "seeds"), list(cases()))
def test_a_search_takes_85_to_100_percent_of_its_time(
    share_used, minutes, step, workers, slowness, seeds, record_property
):
    share = share_used(minutes, step, workers, slowness, seeds=seeds)
    record_property("share", share)
    assert 0.85 <= share <= 1
    assert bool(share_used.confirmed) == bool(seeds) and not share_used.unconfirmed


def test_so_does_one_that_measures_latencies(share_used):
    assert 0.85 <= share_used(10, 0.2, 2, cost="latency", max_latency=0.5) <= 1
    assert share_used.confirmed and not share_used.unconfirmed
