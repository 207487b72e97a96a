from random import Random

import pytest

from nas.strategy.timing import step_times
from search_spaces.cost import Cost
from search_spaces.space_file import load_space


def cost(design):
    width, pixels = design.choices["width"], design.imgsz**2
    return Cost(int(2.5e5 * width**2 * pixels), int(4e7 * width**2), 200, int(400 * width * pixels))


@pytest.mark.parametrize(("per_step", "per_flop"), [(0.03, 1e-15), (0.01, 2e-9)])
def test_times_are_learnt_whether_calls_or_arithmetic_dominate(per_step, per_flop):
    space, random = load_space("steel").pinned({"aux_head": False}).sized(320), Random(0)
    designs = [space.sample(random) for _ in range(30)]
    times = step_times(cost, lambda _: 16)
    for design in designs[:20]:
        times.learn(design, per_step + per_flop * cost(design).flops)
    for design in designs[20:]:
        true = per_step + per_flop * cost(design).flops
        assert times.of(design) == pytest.approx(true, rel=0.3)
