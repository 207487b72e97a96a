import math
from random import Random

from nas.strategy.effects import effects
from search_spaces.space_file import load_space


def worth(trial, count):
    space, random = load_space("steel").sized(192), Random(0)
    designs = [space.sample(random) for _ in range(count)]
    scores = [
        0.7 + 0.04 * math.log2(d.choices["width"]) - 0.05 * (d.choices["levels"] == "P4-P5")
        for d in designs
    ]
    trials = [
        trial(s + random.gauss(0, 0.012), design=d) for s, d in zip(scores, designs, strict=True)
    ]
    return {effect.choice: effect for effect in effects(trials)}


def test_planted_effects_are_recovered(trial):
    found = worth(trial, 80)
    for choice, true in (("twice the width", 0.04), ("levels P4-P5", -0.05), ("aux_head on", 0)):
        assert abs(found[choice].value - true) < found[choice].margin < 0.02


def test_too_few_trials_claim_nothing(trial):
    assert all(abs(effect.value) < effect.margin for effect in worth(trial, 6).values())
    assert worth(trial, 4) == {}
