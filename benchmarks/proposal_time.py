"""Time proposals in the steel space, with the exact counting of their costs.

python benchmarks/proposal_time.py

The trials before them are made up, and few layers have been counted yet, as after a resume.
"""

import math
import time
from random import Random
from statistics import median

from trials.privacy import keep_ultralytics_private

keep_ultralytics_private()

import torch

from nas.strategy.goal import Goal
from nas.strategy.proposing import Proposer
from nas.strategy.timing import step_times
from nas.strategy.trial import Trial
from search_spaces.blueprint import Blueprint
from search_spaces.cost import cost_of, forget_costs
from search_spaces.space_file import load_space
from trials.records import Score

PROPOSALS = 80  # Enough to fill the list of designs that the sampler has counted.


def cost(design):
    return cost_of(Blueprint(design, tuple("abcdef"), (design.imgsz, design.imgsz)))


def amounts(design):
    return {"flops": cost(design).gflops, "params": cost(design).params}


def made_up(design, random: Random) -> Trial:
    width, spread = design.choices["width"], random.lognormvariate
    gflops, params = 2e-4 * (width * design.imgsz) ** 2 * spread(0, 0.3), 4e7 * width**2
    score = Score(0.72 + 0.03 * math.log(gflops) + random.gauss(0, 0.012), 0, (), 0, 0, 0, 0)
    costs = gflops, int(params * spread(0, 0.3))
    return Trial(0, design, (0, 0), (), *costs, 0, 0, state="COMPLETE", score=score)


def main() -> None:
    torch.set_num_threads(1)
    space, random = load_space("steel").sized(192), Random(0)
    for count in (20, 200, 1000):
        forget_costs()
        cost(space.sample(random))
        trials = [made_up(space.sample(random), random) for _ in range(count)]
        proposer = Proposer(space, Goal(), 0, amounts, step_times(cost, lambda _: 16).untaught)
        seconds = []
        for _ in range(1 + PROPOSALS):
            start = time.perf_counter()
            trials.append(made_up(proposer.propose(trials), random))
            seconds.append(time.perf_counter() - start)
        first, *later = seconds
        print(f"{count}: first {first:.2f} s, median {median(later):.2f}, most {max(later):.2f}")


if __name__ == "__main__":
    main()
