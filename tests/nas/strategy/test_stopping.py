from dataclasses import replace

import pytest

from nas.strategy.stopping import should_stop
from search_spaces.design import Design


@pytest.fixture
def finished(trial):
    """The dearer, the better. `early` gives each one's first score from its last."""

    def make(early):
        finals = [0.4 + 0.04 * n for n in range(8)]
        return [trial(f, 1 + n, curve=(early(f), 0, 0, f)) for n, f in enumerate(finals)]

    return make


def test_a_laggard_is_stopped_unless_it_is_cheap_enough(trial, finished):
    others, running = finished(lambda final: final - 0.2), trial(None, 8, state="RUNNING")
    assert should_stop(running, [0.25], others)
    assert not should_stop(running, [0.49], others)
    assert not should_stop(replace(running, gflops=2), [0.25], others)
    assert not should_stop(replace(running, gflops=0.5), [0.01], others)
    assert not should_stop(replace(running, params=1), [0.01], others)


def test_nothing_is_stopped_on_early_scores_that_misled_or_are_few(trial, finished):
    running = trial(None, 8, state="RUNNING")
    assert not should_stop(running, [0.25], finished(lambda final: 0.9 - final))
    assert not should_stop(running, [0.1], finished(lambda final: final - 0.2)[:5])


def test_references_and_larger_inputs_are_spared(trial, finished):
    others, running = finished(lambda final: final - 0.2), trial(None, 8, state="RUNNING")
    assert not should_stop(replace(running, references=("odf",)), [0.25], others)
    assert not should_stop(replace(running, design=Design.of({"imgsz": 672})), [0.25], others)
