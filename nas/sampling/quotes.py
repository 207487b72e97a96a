"""What is known of a point before it is trained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from nas.sampling.grid import Codes, Floats, Grid, Params

_RIDGE = 1e-3
_MOST_LEARNT = 300
_TRENDS = 2  # Numbers, such as a width, move costs more than names do.


@dataclass(frozen=True)
class Quote:
    costs: Sequence[float] = ()  # The study's objectives after the first.
    effort: float = 1  # Of training it, in any unit.
    load: float = 1  # The largest share that it takes of any limit. Above 1 it is not proposed.


type Quoting = Callable[[Params], Quote]


@dataclass(frozen=True)
class Prices:
    """The quotes of several points. Every cost is to be minimised."""

    costs: Floats
    log_effort: Floats
    log_load: Floats


def quoted(grid: Grid, quoting: Quoting, signs: Floats, codes: Codes) -> Prices:
    quotes = [quoting(grid.decode(point)) for point in codes.tolist()]
    if any(len(quote.costs) != len(signs) for quote in quotes):
        raise ValueError(f"a quote needs {len(signs)} costs: the study's objectives but the first.")
    costs = np.reshape([quote.costs for quote in quotes], (len(quotes), len(signs)))
    effort, load = np.log([[q.effort for q in quotes], [max(q.load, 1e-9) for q in quotes]])
    return Prices(costs * signs, effort, load)


def guess(grid: Grid, known: Codes, values: Floats) -> Callable[[Codes], Floats]:
    """Kernel ridge regression of each column of `values`."""
    if not len(known):
        return lambda codes: np.zeros((len(codes), values.shape[1]))
    known, values = known[-_MOST_LEARNT:], values[-_MOST_LEARNT:]

    def features(codes: Codes) -> Floats:
        return np.hstack([*grid.shapes(codes), *(_TRENDS * each for each in grid.trends(codes))])

    def kernel(codes: Codes) -> Floats:
        return np.asarray((1 + features(codes) @ basis.T / (8 * len(grid.axes))) ** 3)

    basis, mean = features(known), values.mean(axis=0)
    weights = solve(kernel(known) + _RIDGE * np.eye(len(known)), values - mean, assume_a="pos")
    return lambda codes: mean + kernel(codes) @ weights
