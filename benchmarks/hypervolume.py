"""The hypervolume of timed searches, each a list of rows: seconds, mAP, GFLOPs and parameters.

It is over mAP and the costs' logarithms, each scaled to its range among the fronts of all the
searches. The reference point lies a tenth beyond the worst corner, so that a front's ends count.
"""

import numpy as np
from optuna._hypervolume import compute_hypervolume

type Sides = dict[str, list[list[float]]]
_REFERENCE = np.full(3, 1.1)


def growth(sides: Sides) -> dict[str, np.ndarray]:
    """After each trial, as a share of the whole box."""
    losses = {name: _losses(rows) for name, rows in sides.items()}
    fronts = np.concatenate([each[~beaten(each)] for each in losses.values()])
    least, span = fronts.min(axis=0), np.ptp(fronts, axis=0)
    scaled = {name: ((each - least) / span).clip(max=_REFERENCE) for name, each in losses.items()}
    return {
        name: np.array([compute_hypervolume(each[: n + 1], _REFERENCE) for n in range(len(each))])
        / _REFERENCE.prod()
        for name, each in scaled.items()
    }


def reached(sides: Sides, name: str, rival: str) -> float | None:
    """The second at which a search first had the rival's final hypervolume."""
    curves = growth(sides)
    enough = np.flatnonzero(curves[name] >= curves[rival][-1] - 1e-12)
    return sides[name][enough[0]][0] if len(enough) else None


def beaten(losses: np.ndarray) -> np.ndarray:
    return ((losses[:, None] <= losses).all(2) & (losses[:, None] < losses).any(2)).any(0)


def _losses(rows: list[list[float]]) -> np.ndarray:
    table = np.array(rows)
    return np.c_[-table[:, 1], np.log(table[:, 2:])]
