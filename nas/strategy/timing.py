"""Predict how long a design takes on this machine, to train or to run.

A time is a sum over what the design asks for: calls per tensor, work per parameter, arithmetic,
and memory traffic. A few timings scale these terms.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from search_spaces.cost import Cost
from search_spaces.design import Design

# Per tensor, parameter, FLOP and activation on one server core. Timings correct them.
_STEP_SECONDS = (1.7e-4, 9e-9, 1e-12, 2.8e-9)
_INFERENCE_MILLISECONDS = (2e-3, 1e-7, 5e-9, 3e-7)
_AUX_HEAD = 1.15
_FADING, _REMEMBERED = 0.95, 60
_PRIOR_WEIGHT = 0.1


class Timings:
    def __init__(self, terms: Callable[[Design], NDArray[np.float64]]) -> None:
        self._terms = terms
        self._rows: list[NDArray[np.float64]] = []  # Each term's share of the time observed.
        self._weights: list[float] = []
        self._scales = np.ones(4)

    def of(self, design: Design) -> float:
        return float(self._terms(design) @ self._scales)

    def untaught(self, design: Design) -> float:
        """The same on every machine."""
        return float(self._terms(design).sum())

    def learn(self, design: Design, time: float, weight: float = 1) -> None:
        self._rows.append(self._terms(design) / time)
        self._weights.append(weight)
        rows = np.array(self._rows[-_REMEMBERED:])
        # The machine's pace may change, so recent timings count for more.
        weights = self._weights[-_REMEMBERED:] * _FADING ** np.arange(len(rows))[::-1]

        def misfit(logs: NDArray[np.float64]) -> NDArray[np.float64]:
            """Errors as ratios, with every scale drawn towards their common one."""
            errors = weights * np.log(rows @ np.exp(logs))
            return np.append(errors, _PRIOR_WEIGHT * (logs - logs.mean()))

        self._scales = np.exp(least_squares(misfit, np.full(4, -np.log(rows[-1].sum()))).x)


def step_times(cost_of: Callable[[Design], Cost], images: Callable[[Design], float]) -> Timings:
    """Seconds per training step. `images` is a step's pixels, in inputs of the design's size."""

    def terms(design: Design) -> NDArray[np.float64]:
        aux = _AUX_HEAD if design.choices["aux_head"] else 1
        return np.asarray(aux * _counts(cost_of(design), images(design)) * _STEP_SECONDS)

    return Timings(terms)


def latencies(cost_of: Callable[[Design], Cost]) -> Timings:
    return Timings(lambda design: _counts(cost_of(design), 1) * _INFERENCE_MILLISECONDS)


def _counts(cost: Cost, images: float) -> NDArray[np.float64]:
    return np.array([cost.tensors, cost.params, cost.flops * images, cost.activations * images])
