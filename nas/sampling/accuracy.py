"""A Gaussian process of the true score, from noisy ones.

It fits the noise and the scores' floor and ceiling along with the kernel.
Shapes: n observations, m queries.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.special import softmax

from nas.sampling.grid import Codes, Floats, Grid
from nas.sampling.kernel import Gram, Kernel
from nas.sampling.warp import Warp

# In units of the scores' standard deviation. Each room comes with its negative log prior.
_NOISE, _NOISE_SPREAD = 0.1, 1.5
_ROOMS_ABOVE = {0.11: 0.5, 0.4: 0, 1.5: 0.5, 5.4: 2}
_ROOMS_BELOW = {30: 0, 0.05: 5}  # A few failures alone are no floor.
_MOST_FITTED = 120  # Observations that set the hyperparameters. All of them make the predictions.
_JITTER = 1e-6
_NODES = np.linspace(-3, 4, 22)  # Of the normal distribution, whose upper tail matters more.
_WEIGHTS = softmax(-(_NODES**2) / 2)


@dataclass(frozen=True)
class Belief:
    """Each query's score is normal on the warped scale."""

    warp: Warp
    mean: Floats
    spread: Floats

    @property
    def median(self) -> Floats:
        return self.warp.scores(self.mean)

    def excess(self, levels: Floats) -> Floats:
        """(m, levels): by how much the score is expected to exceed each level."""
        total = np.zeros((len(self.mean), len(levels)))
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            scores = self.warp.scores(self.mean + node * self.spread)
            total += weight * np.maximum(scores[:, None] - levels, 0)
        return total


class AccuracyModel:
    def __init__(self, grid: Grid, codes: Codes, scores: Floats, doubts: Floats, pending: Codes):
        """`doubts` are variances beyond the common noise. `pending` points are being trained."""
        self._kernel, unit = Kernel(grid), scores.std() if np.ptp(scores) > 0 else 1.0
        spaced = np.linspace(0, len(scores) - 1, _MOST_FITTED).round().astype(int)
        some = np.unique([*spaced, scores.argmin(), scores.argmax()])
        gram = Gram(self._kernel, codes[some])
        fit = _best_fit(gram, self._kernel.size, scores[some] / unit, doubts[some] / unit**2)
        self._hyper, self._warp = (
            fit.hyper[:-1],
            Warp.of(scores, unit * fit.below, unit * fit.above),
        )
        # A pending point is taken to score as predicted: it moves no mean, but leaves no doubt.
        noises = (unit**2 * _noise(fit.hyper) + doubts) * self._warp.slopes**2
        self._codes, noises = np.r_[codes, pending], np.r_[noises, np.zeros(len(pending))]
        covariance = self._kernel.between(self._hyper, self._codes, self._codes)
        self._lower = np.linalg.cholesky(covariance + np.diag(noises + _JITTER))
        seen = self._lower[: len(scores), : len(scores)]
        self._whitened = solve_triangular(seen, self._warp.values, lower=True)

    def predict(self, codes: Codes) -> Belief:
        across = self._kernel.between(self._hyper, self._codes, codes)
        reach = solve_triangular(self._lower, across, lower=True, check_finite=False)
        variance = (self._kernel.variance(self._hyper, codes) - (reach**2).sum(0)).clip(_JITTER)
        return Belief(self._warp, self._whitened @ reach[: len(self._whitened)], np.sqrt(variance))


@dataclass(frozen=True, order=True)
class _Fit:
    surprise: float
    below: float
    above: float
    hyper: Floats = field(compare=False)  # The kernel's, and last the noise's.


def _noise(hyper: Floats) -> float:
    return float(_NOISE * np.exp(_NOISE_SPREAD * hyper[-1]))


def _best_fit(gram: Gram, size: int, scores: Floats, doubts: Floats) -> _Fit:
    def surprise(hyper: Floats, warp: Warp) -> tuple[float, Floats]:
        """The negative log posterior, and its slopes."""
        noises = np.diag((_noise(hyper) + doubts) * warp.slopes**2 + _JITTER)
        factor = cho_factor(gram.at(hyper[:-1]) + noises, check_finite=False)
        inverse = cho_solve(factor, np.eye(len(scores)), check_finite=False)
        solved = inverse @ warp.values
        pull = (inverse - np.outer(solved, solved)) / 2
        by_noise = _NOISE_SPREAD * _noise(hyper) * pull.diagonal() @ warp.slopes**2
        value = warp.values @ solved / 2 + np.log(factor[0].diagonal() / warp.slopes).sum()
        return value + hyper @ hyper / 2, np.r_[gram.slopes(pull), by_noise] + hyper

    def fit(below: float, above: float) -> _Fit:
        result = minimize(
            surprise,
            min(fits).hyper if fits else np.zeros(size + 1),
            args=(Warp.of(scores, below, above),),
            method="L-BFGS-B",
            jac=True,
            bounds=[(-5, 5)] * (size + 1),
            options={"ftol": 1e-4, "maxiter": 25},
        )
        return _Fit(result.fun + _ROOMS_BELOW[below] + _ROOMS_ABOVE[above], below, above, result.x)

    fits: list[_Fit] = []
    far, *nearer = _ROOMS_BELOW
    for above in _ROOMS_ABOVE:
        fits.append(fit(far, above))
    for below in nearer:
        fits.append(fit(below, min(fits).above))
    return min(fits)
