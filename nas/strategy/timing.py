"""Predict how long a design takes to train on this machine.

A step's time is a sum over what the design asks for: calls per tensor, optimiser work per
parameter, arithmetic, and memory traffic. A few timings scale these terms, and finished trials
correct them.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from search_spaces.cost import Cost
from search_spaces.design import Design

# Seconds per unit on one server core. Only their ratios matter, and only until there are timings.
_PER_TENSOR, _PER_PARAMETER, _PER_FLOP, _PER_ACTIVATION = 1.7e-4, 9e-9, 1e-12, 2.8e-9
_AUX_HEAD = 1.15
_FADING, _REMEMBERED = 0.95, 60
_PRIOR_WEIGHT = 0.1
_PROBE_WEIGHT = 0.2
_CROWDING = 1.15  # A probe has the machine to itself, and a trial does not.


class StepTimes:
    def __init__(
        self,
        cost_of: Callable[[Design], Cost],
        batch: int,
        pixel_share: Callable[[Design], float] = lambda _: 1,
    ) -> None:
        self._cost_of, self._batch, self._pixel_share = cost_of, batch, pixel_share
        self._rows: list[NDArray[np.float64]] = []  # Each term's share of the time observed.
        self._weights: list[float] = []
        self._scales = np.ones(4)

    def probed(self, design: Design, seconds: float) -> None:
        self._learn(design, seconds * _CROWDING, _PROBE_WEIGHT)

    def trained(self, design: Design, seconds: float) -> None:
        self._learn(design, seconds, 1)

    def seconds(self, design: Design) -> float:
        return float(self._terms(design) @ self._scales)

    def _terms(self, design: Design) -> NDArray[np.float64]:
        cost, images = self._cost_of(design), self._batch * self._pixel_share(design)
        terms = [
            cost.tensors * _PER_TENSOR,
            cost.params * _PER_PARAMETER,
            cost.flops * images * _PER_FLOP,
            cost.activations * images * _PER_ACTIVATION,
        ]
        return np.array([term * (_AUX_HEAD if design.choices["aux_head"] else 1) for term in terms])

    def _learn(self, design: Design, seconds: float, weight: float) -> None:
        self._rows.append(self._terms(design) / seconds)
        self._weights.append(weight)
        rows = np.array(self._rows[-_REMEMBERED:])
        # The machine's pace may change, so recent timings count for more.
        weights = self._weights[-_REMEMBERED:] * _FADING ** np.arange(len(rows))[::-1]

        def misfit(logs: NDArray[np.float64]) -> NDArray[np.float64]:
            """Errors as ratios, with every scale drawn towards their common one."""
            errors = weights * np.log(rows @ np.exp(logs))
            return np.append(errors, _PRIOR_WEIGHT * (logs - logs.mean()))

        self._scales = np.exp(least_squares(misfit, np.full(4, -np.log(rows[-1].sum()))).x)
