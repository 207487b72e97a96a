"""Check the confirmation's intervals against a truth that is known.

    python benchmarks/verdicts.py [--runs N]

Each run draws a new test set and new seeds of simulated detectors, then scores and judges them with
the product's own code. A defect is as hard for every detector, up to the quirks of a design and of
a seed; a seed also makes a whole detector better or worse. The truth is a design's mean score on a
very large test set, over many seeds.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from nas.confirmation.intervals import RESAMPLES, Evidence
from trials.privacy import keep_ultralytics_private
from trials.records import Detections
from trials.resampling import Bootstrap

BOXES_PER_IMAGE = 2.3
DECOYS_PER_IMAGE = 6
USUAL_SKILL = 1.5  # Gives an mAP@0.5 of about 0.7.
TRUTH_IMAGES = 100_000


@dataclass(frozen=True)
class Scenario:
    name: str
    images: int = 180
    per_group: int = 1
    classes: int = 6
    designs: int = 5
    seeds: int = 3
    seed_noise: float = 0.03  # In skill. The output gives the noise in points, quirks included.
    gain: float = 0.0  # Of the first design over the others.


@dataclass(frozen=True)
class Rates:
    designs_covered: float
    main_covered: float
    main_winner: float
    any_winner: float
    gain_found: float
    seed_noise: float
    margin: float


SCENARIOS = [
    Scenario("180 images, 3 seeds"),
    Scenario("90 images in 18 groups, 2 seeds", images=90, per_group=5, seeds=2),
    Scenario("360 images, 1 class, noisy seeds", images=360, classes=1, seed_noise=0.1),
    Scenario("180 images, 3 seeds, a gain of 3", gain=0.03, designs=3),
    Scenario("720 images, 3 seeds, a gain of 3", gain=0.03, designs=3, images=720),
]


class Simulation:
    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        self.scenario, self.random = scenario, random

    def trainings(self, images, skills, seeds, luck=True):
        """Per design and seed, its mAP and detections on one new test set."""
        random, scenario = self.random, self.scenario
        group = np.arange(images) // scenario.per_group
        real = np.repeat(np.arange(images), random.poisson(BOXES_PER_IMAGE, images))
        decoys = np.repeat(np.arange(images), random.poisson(DECOYS_PER_IMAGE, images))
        image = np.append(real, decoys)
        is_real = np.arange(len(image)) < len(real)
        label = (group % scenario.classes)[image]
        labelled = np.zeros((images, scenario.classes), np.int32)
        np.add.at(labelled, (real, label[is_real]), 1)

        def quirks(of_group, of_box):
            shared = random.normal(0, of_group, images)[group[image]]
            return shared * np.where(is_real, 1, -1) + random.normal(0, of_box, len(image))

        ease, runs = quirks(0.45, 0.7), []
        matches = np.where(is_real, 0, -1)[:, None]
        for skill in skills:
            design, found = ease + quirks(0.1, 0.3), []
            for _ in range(seeds):
                level = USUAL_SKILL + skill + luck * random.normal(0, scenario.seed_noise)
                sureness = design + quirks(0.1, 0.35) + level * is_real
                found.append(Detections(image, label, sureness, None, matches, None, labelled))
            runs.append([(map50(each), each) for each in found])
        return runs

    def truth(self, skill):
        """Luck is integrated out by three-point Gauss-Hermite quadrature."""
        spread = np.sqrt(3) * self.scenario.seed_noise
        scores = []
        for luck in (-spread, 0, spread):
            twin = Simulation(self.scenario, np.random.default_rng(1))
            scores.append(twin.trainings(TRUTH_IMAGES, [skill + luck], 1, luck=False)[0][0][0])
        return np.average(scores, weights=[1, 4, 1])


def map50(detections):
    from trials.scoring import average_precisions

    return float(np.mean([each[0] for each in average_precisions(detections).values()]))


def simulate(scenario: Scenario, runs: int) -> Rates:
    simulation = Simulation(scenario, np.random.default_rng(0))
    usual, lead = simulation.truth(0), 0.0
    if scenario.gain:
        lead = brentq(lambda s: simulation.truth(s) - usual - scenario.gain, 0, 1.5, xtol=2e-3)
    names = [f"design {index}" for index in range(scenario.designs)]
    truths = dict.fromkeys(names, usual) | {names[0]: usual + scenario.gain}
    others = [pair for name in names[2:] for pair in ((names[0], name), (name, names[1]))]
    bootstrap = Bootstrap(np.arange(scenario.images) // scenario.per_group, RESAMPLES)
    results = []
    for _ in range(runs):
        skills = [lead] + [0] * (scenario.designs - 1)
        trained = simulation.trainings(scenario.images, skills, scenario.seeds)
        evidence = Evidence(dict(zip(names, trained, strict=True)), bootstrap)
        main, *rest = evidence.compare((names[0], names[1]), others)
        results.append(
            (
                np.mean([evidence.of(n).low <= truths[n] <= evidence.of(n).high for n in names]),
                main.difference.low <= scenario.gain <= main.difference.high,
                main.verdict != "no difference shown",
                any(each.verdict != "no difference shown" for each in (main, *rest)),
                main.verdict == "better",
                evidence.seed_noise,
                main.difference.margin,
            )
        )
    return Rates(*np.mean(results, 0).tolist())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    count = parser.parse_args().runs
    keep_ultralytics_private()
    for each in SCENARIOS:
        rates = simulate(each, count // 4 if each.gain else count)  # Power needs less precision.
        outcome = f"main winner {rates.main_winner:.1%}, any winner {rates.any_winner:.1%}"
        print(
            f"{each.name}: designs covered {rates.designs_covered:.1%}, main difference covered "
            f"{rates.main_covered:.1%}, {f'found {rates.gain_found:.1%}' if each.gain else outcome}"
            f"; seed noise {100 * rates.seed_noise:.1f}, margin {100 * rates.margin:.1f} points",
            flush=True,
        )
