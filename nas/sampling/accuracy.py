"""A Gaussian process of the true score, from noisy ones.

Scores crowd below a ceiling and have a long tail of failures, so it models the gap,
log(ceiling - score), and fits the ceiling and the noise along with the kernel.

Shapes: n observations, m queries.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr

from nas.sampling.grid import Codes, Floats, Grid
from nas.sampling.kernel import Gram, Kernel

# In units of the scores' standard deviation: the noise's variance, and the ceiling above the best.
_NOISE, _NOISE_SPREAD = 0.1, 1.5
_HEADROOM, _HEADROOM_SPREAD = 0.4, 1.3
_HEADROOMS_TRIED = (-1.0, 0.0, 1.0, 2.0)  # In those spreads.
_MOST_FITTED = 120  # Observations that set the hyperparameters. All of them make the predictions.
_JITTER = 1e-6


@dataclass(frozen=True)
class Belief:
    """Of each query: its score is `ceiling` less the exponential of a normal gap."""

    ceiling: float
    gap: Floats
    spread: Floats

    @property
    def median(self) -> Floats:
        return self.ceiling - np.exp(self.gap)

    def excess(self, levels: Floats) -> Floats:
        """(m, levels): by how much the score is expected to exceed each level."""
        room, gap, spread = (
            (self.ceiling - levels).clip(1e-12),
            self.gap[:, None],
            self.spread[:, None],
        )
        lead = (np.log(room) - gap) / spread
        gain = room * ndtr(lead) - np.exp(gap + spread**2 / 2 + log_ndtr(lead - spread))
        return np.asarray(gain.clip(0))


@dataclass(frozen=True)
class _Gaps:
    """Scores as standardised gaps."""

    values: Floats
    slopes: Floats  # Of each value by its score, which is how its noise is stretched.
    mean: float
    scale: float

    @classmethod
    def of(cls, below_ceiling: Floats) -> "_Gaps":
        logs = np.log(below_ceiling)
        mean, scale = logs.mean(), logs.std() if np.ptp(logs) > 0 else 1.0
        return cls((logs - mean) / scale, 1 / (below_ceiling * scale), mean, scale)


class AccuracyModel:
    def __init__(self, grid: Grid, codes: Codes, scores: Floats, doubts: Floats, pending: Codes):
        """`doubts` are variances beyond the common noise. `pending` points are being trained."""
        self._kernel, self._unit = Kernel(grid), scores.std() if np.ptp(scores) > 0 else 1.0
        below, doubts = (scores.max() - scores) / self._unit, doubts / self._unit**2
        some = np.unique(np.linspace(0, len(scores) - 1, _MOST_FITTED).round().astype(int))
        gram = Gram(self._kernel, codes[some])
        self._hyper, noise, headroom = _fit(gram, self._kernel.size, below[some], doubts[some])
        self._ceiling, self._gaps = scores.max() + self._unit * headroom, _Gaps.of(headroom + below)
        # A pending point is taken to score as predicted: it moves no mean, but leaves no doubt.
        noises = np.r_[(noise + doubts) * self._gaps.slopes**2, np.zeros(len(pending))]
        self._codes = np.r_[codes, pending]
        covariance = self._kernel.between(self._hyper, self._codes, self._codes)
        self._lower = np.linalg.cholesky(covariance + np.diag(noises + _JITTER))
        seen = self._lower[: len(scores), : len(scores)]
        self._whitened = solve_triangular(seen, self._gaps.values, lower=True)

    def predict(self, codes: Codes) -> Belief:
        across = self._kernel.between(self._hyper, self._codes, codes)
        reach = solve_triangular(self._lower, across, lower=True, check_finite=False)
        variance = (self._kernel.variance(self._hyper, codes) - (reach**2).sum(0)).clip(_JITTER)
        mean = self._gaps.mean + self._gaps.scale * self._whitened @ reach[: len(self._whitened)]
        return Belief(
            self._ceiling, mean + np.log(self._unit), self._gaps.scale * np.sqrt(variance)
        )


def _fit(gram: Gram, size: int, below: Floats, doubts: Floats) -> tuple[Floats, float, float]:
    """The most probable hyperparameters, noise and headroom."""

    def noise_of(hyper: Floats) -> float:
        return float(_NOISE * np.exp(_NOISE_SPREAD * hyper[-1]))

    def surprise(hyper: Floats, gaps: _Gaps) -> tuple[float, Floats]:
        """The negative log posterior, and its slopes."""
        noises = np.diag((noise_of(hyper) + doubts) * gaps.slopes**2 + _JITTER)
        factor = cho_factor(gram.at(hyper[:-1]) + noises, check_finite=False)
        inverse = cho_solve(factor, np.eye(len(below)), check_finite=False)
        solved = inverse @ gaps.values
        pull = (inverse - np.outer(solved, solved)) / 2
        by_noise = _NOISE_SPREAD * noise_of(hyper) * pull.diagonal() @ gaps.slopes**2
        value = gaps.values @ solved / 2 + np.log(factor[0].diagonal() / gaps.slopes).sum()
        return value + hyper @ hyper / 2, np.r_[gram.slopes(pull), by_noise] + hyper

    fits, hyper = [], np.zeros(size + 1)
    for tried in _HEADROOMS_TRIED:
        headroom = _HEADROOM * np.exp(_HEADROOM_SPREAD * tried)
        result = minimize(
            surprise,
            hyper,
            args=(_Gaps.of(headroom + below),),
            method="L-BFGS-B",
            jac=True,
            bounds=[(-5, 5)] * len(hyper),
            options={"ftol": 1e-4, "maxiter": 25},
        )
        hyper = result.x
        fits.append((result.fun + tried**2 / 2, hyper, headroom))
    _, hyper, headroom = min(fits, key=lambda fit: fit[0])
    return hyper[:-1], noise_of(hyper), headroom
