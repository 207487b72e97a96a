"""Intervals for designs and their differences, from seeds and from a finite set of images.

A design's score is its mean over seeds. Its variance has two parts: that of the paired bootstrap,
and the seeds' variance, pooled over all designs, divided by its number of seeds. Student's t takes
its degrees of freedom from both, by the Welch-Satterthwaite equation.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit, stdtrit

from trials.records import Detections
from trials.resampling import Bootstrap
from trials.scoring import score

ALPHA = 0.05
# The comparisons share it, so that a run names a false winner no more often than that.
MAIN_ALPHA, SHARED_ALPHA = 0.04, 0.01
RESAMPLES = 1000
_EDGE = 0.001

Verdict = Literal["better", "worse", "no difference shown", "withheld"]


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2


@dataclass(frozen=True)
class Comparison:
    design: str
    against: str
    main: bool
    difference: Interval  # Its margin is the smallest difference that could have been shown.
    verdict: Verdict

    def turned(self) -> Comparison:
        found = self.difference
        opposite: dict[Verdict, Verdict] = {"better": "worse", "worse": "better"}
        difference = Interval(-found.value, -found.high, -found.low)
        verdict = opposite.get(self.verdict, self.verdict)
        return Comparison(self.against, self.design, self.main, difference, verdict)


class Evidence:
    def __init__(
        self, runs: Mapping[str, Sequence[tuple[float, Detections]]], bootstrap: Bootstrap
    ) -> None:
        """`runs` has each design's mAP and detections per seed, all on the same images."""
        self._scores = {name: np.array([run[0] for run in each]) for name, each in runs.items()}
        self._shifts = {
            name: np.mean([bootstrap.shifts(run[1]) for run in each], 0)
            for name, each in runs.items()
        }
        self._groups = bootstrap.groups
        # A group often shows one class, and the bootstrap then loses a degree of freedom per class.
        classes = max(
            (int(r[1].labelled.any(0).sum()) for each in runs.values() for r in each), default=0
        )
        self._image_freedom = max(self._groups - classes, self._groups / 2)
        self._freedom = sum(len(scores) - 1 for scores in self._scores.values())
        squares = sum(len(scores) * scores.var() for scores in self._scores.values())
        # None with one seed each. Intervals then cover the images alone, and name no winner.
        self.seed_noise = math.sqrt(squares / self._freedom) if self._freedom else None

    @classmethod
    def of_models(cls, found: Mapping[str, Detections], groups: Sequence[int]) -> Evidence:
        """Of trained models, each with its detections on images in these groups."""
        runs = {name: [(score(each).map50, each)] for name, each in found.items()}
        return cls(runs, Bootstrap(groups, RESAMPLES))

    def of(self, design: str) -> Interval:
        """It leans downwards, as a score on few images tends to be too high."""
        found = self.contrast({design: 1}, ALPHA)
        # High scores come with small errors. On the logit scale that evens out.
        mean = min(max(found.value, _EDGE), 1 - _EDGE)
        low, high = expit(logit(mean) + np.array([-1, 1]) * found.margin / mean / (1 - mean))
        # Taking the envelope of a noisy precision curve adds about twice what resampling shows.
        bias = 2 * max(self._shifts[design].mean(), 0)
        return Interval(found.value, float(max(min(low - bias, found.value), 0)), float(high))

    def compare(
        self, main: tuple[str, str] | None, others: Sequence[tuple[str, str]]
    ) -> list[Comparison]:
        """The others share their error rate equally, after Bonferroni."""
        comparisons = []
        for pair in [main, *others] if main else others:
            alpha = MAIN_ALPHA if pair == main else SHARED_ALPHA / len(others)
            difference = self.contrast({pair[0]: 1, pair[1]: -1}, alpha)
            comparisons.append(Comparison(*pair, pair == main, difference, self._judge(difference)))
        return comparisons

    def between_models(self, model: str, against: str) -> Comparison:
        """Of two trained models as they are, which no seed can move any more."""
        difference = self.contrast({model: 1, against: -1}, ALPHA)
        return Comparison(model, against, True, difference, self._judge(difference, seeded=False))

    def _judge(self, difference: Interval, seeded: bool = True) -> Verdict:
        unknown_noise = seeded and self.seed_noise is None
        if unknown_noise or self._groups < 2 or difference.low <= 0 <= difference.high:
            return "no difference shown"
        return "better" if difference.low > 0 else "worse"

    def contrast(self, signs: Mapping[str, float], alpha: float) -> Interval:
        """Of a weighted sum of the designs' scores."""
        value = float(sum(sign * self._scores[name].mean() for name, sign in signs.items()))
        shifts = np.sum([sign * self._shifts[name] for name, sign in signs.items()], 0)
        share = sum(sign**2 / len(self._scores[name]) for name, sign in signs.items())
        seeds = (self.seed_noise or 0) ** 2 * share
        images = float(shifts.var()) * self._groups / self._image_freedom
        margin = t_margin(alpha, (images, self._image_freedom), (seeds, self._freedom))
        return Interval(value, value - margin, value + margin)


def t_margin(alpha: float, *parts: tuple[float, float]) -> float:
    """Half the width of an interval, from parts of (variance, degrees of freedom)."""
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return 0
    freedom = variance**2 / sum(part**2 / freedom for part, freedom in parts if part)
    return float(stdtrit(freedom, 1 - alpha / 2)) * math.sqrt(variance)
