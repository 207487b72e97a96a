"""What each choice was worth, by a Bayesian linear regression over a search's trials.

The prior on effects is wide and the noise is integrated out, so a choice that the trials cannot
separate from the others gets a wide interval, not a tidy number.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nas.strategy.front import scored
from nas.strategy.trial import Trial
from search_spaces.choices import STAGES, STOCK
from search_spaces.design import Design

_PRIOR_SPREAD = 0.15  # Of an effect on mAP.
_NOISES = np.geomspace(0.008, 0.3, 30)
_LEAST_TRIALS = 5
_DOUBLED = {"width": "twice the width", "imgsz": "twice the input size"}
_MINOR = ("aux_weight", "odconv_kernels", "wavelet", "wavelet_levels")


@dataclass(frozen=True)
class Effect:
    choice: str
    value: float
    margin: float  # Of a 95% interval.


def effects(trials: Sequence[Trial]) -> list[Effect]:
    done = scored(trials)
    if len(done) < _LEAST_TRIALS:
        return []
    rows = [_features(trial.design, minor=len(done) >= 30) for trial in done]
    names = sorted({n for row in rows for n in row if len({r.get(n, 0) for r in rows}) > 1})
    x = np.array([[row.get(name, 0) for name in names] for row in rows], float)
    y = np.array([trial.map50 for trial in done])
    x, y = x - x.mean(0), y - y.mean()
    log_weights, means, variances = [], [], []
    for noise in _NOISES:
        precision = x.T @ x / noise**2 + np.eye(len(names)) / _PRIOR_SPREAD**2
        covariance = np.linalg.inv(precision)
        mean = covariance @ x.T @ y / noise**2
        misfit = y @ (y - x @ mean) / noise**2
        volume = np.linalg.slogdet(precision)[1] + (len(y) - 1) * math.log(noise**2)
        log_weights.append(-(misfit + volume) / 2)
        means.append(mean)
        variances.append(covariance.diagonal())
    weights = np.exp(np.array(log_weights) - max(log_weights))
    value = np.average(means, 0, weights)
    margin = 1.96 * np.sqrt(np.average(variances + (means - value) ** 2, 0, weights))
    return list(map(Effect, names, value.tolist(), margin.tolist(), strict=True))


def _features(design: Design, minor: bool) -> dict[str, float]:
    """The settings inside blocks are left to the noise until there are trials enough."""
    features: dict[str, float] = {}
    blocks: Counter[str] = Counter()
    for name, value in design.items:
        if name in _DOUBLED:
            features[_DOUBLED[name]] = math.log2(float(value))
        elif value == STOCK[name] or (name in _MINOR and not minor):
            continue
        elif name in STAGES:
            blocks[f"{value}, per layer"] += 1
        else:
            shown = ("on" if value else "off") if isinstance(value, bool) else value
            features[f"{name} {shown}"] = 1
    return features | dict(blocks)
