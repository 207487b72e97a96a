"""A study's trials as arrays, with the score to be maximised and every cost to be minimised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from optuna.trial import FrozenTrial, TrialState

from nas.sampling.grid import Codes, Floats, Grid

# A trial's user attribute: its scores so far, at points of the schedule that all trials share.
# Optuna's own intermediate values are read too, but it offers them for one objective only.
CURVE = "curve"
_FEWEST_CURVES = 4


@dataclass(frozen=True)
class History:
    tried: Codes
    # Trials with a score, the complete ones first. That of a stopped one is a forecast.
    scored: Codes
    scores: Floats
    doubts: Floats  # The variance of each forecast.
    costs: Floats  # Of the complete trials.
    feasible: NDArray[np.bool_]  # Likewise. The others teach, but are no part of the front.
    pending: Codes

    @property
    def complete(self) -> Codes:
        return self.scored[: len(self.costs)]

    @classmethod
    def of(cls, grid: Grid, trials: Sequence[FrozenTrial], signs: Floats) -> History:
        """`signs` are 1 for each objective that is minimised, and -1 for the others."""
        trials = [trial for trial in trials if trial.params]
        codes = grid.encode([trial.params for trial in trials])
        rows = {
            state: [n for n, t in enumerate(trials) if t.state == state] for state in TrialState
        }
        complete = [n for n in rows[TrialState.COMPLETE] if np.isfinite(trials[n].values).all()]
        losses = np.reshape([trials[n].values for n in complete], (-1, len(signs))) * signs
        finished = [trials[n] for n in complete]
        forecasts = {n: _forecast(trials[n], finished) for n in rows[TrialState.PRUNED]}
        stopped = {n: each for n, each in forecasts.items() if each}
        return cls(
            # A trial with a parameter that the grid lacks is none of its points.
            tried=codes[[trial.params.keys() <= grid.axes.keys() for trial in trials] or slice(0)],
            scored=codes[[*complete, *stopped]],
            scores=np.r_[-losses[:, 0], [-signs[0] * value for value, _ in stopped.values()]],
            doubts=np.r_[np.zeros(len(complete)), [doubt for _, doubt in stopped.values()]],
            costs=losses[:, 1:],
            feasible=np.array(
                [max(t.constraints.values(), default=0) <= 0 for t in finished], bool
            ),
            pending=codes[rows[TrialState.RUNNING] + rows[TrialState.WAITING]],
        )


def _curve(trial: FrozenTrial) -> dict[int, float]:
    return trial.intermediate_values or dict(enumerate(trial.user_attrs.get(CURVE, ())))


def _forecast(trial: FrozenTrial, finished: Sequence[FrozenTrial]) -> tuple[float, float] | None:
    """Its final value and the variance of that, by a line through those that went on from there."""
    if not (curve := _curve(trial)) or not np.isfinite(last := curve[max(curve)]):
        return None
    step = max(curve)
    pairs = np.array([(_curve(each).get(step, np.nan), each.values[0]) for each in finished])
    early, final = pairs[np.isfinite(pairs[:, 0])].T if finished else np.zeros((2, 0))
    if len(early) < _FEWEST_CURVES or not np.ptp(early):
        return None
    spread, away = ((early - early.mean()) ** 2).sum(), last - early.mean()
    slope = (early - early.mean()) @ final / spread
    misses = final - final.mean() - slope * (early - early.mean())
    doubt = misses @ misses / (len(early) - 2) * (1 + 1 / len(early) + away**2 / spread)
    return float(final.mean() + slope * away), float(doubt)
