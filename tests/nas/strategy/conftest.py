import pytest

from nas.strategy.trial import Trial
from search_spaces.design import Design
from trials.records import Score


@pytest.fixture
def trial():
    def make(map50, gflops=1.0, params=1000, design=None, state="COMPLETE", references=()):
        score = Score(map50, 0.01, (map50,), 0.25) if state == "COMPLETE" else None
        design = design or Design.of({})
        return Trial(0, design, (64, 64), references, gflops, params, state, score=score)

    return make
