"""Whether a trial is unlikely to reach the front at its own cost.

A trial is set only against finished ones that cost no more, so the cheap end of the front is safe.
How much a lag means is learnt from the run: where early scores mislead, nothing is stopped.
"""

from collections.abc import Sequence

import numpy as np

from nas.strategy.front import scored
from nas.strategy.trial import Trial

PARTS = 16  # A trial is judged after the first. After a quarter, too little is left to save.
_FEWEST_FINISHED = 6
_LIKE_PAIRS, _LIKE_SHARE = 8, 0.25  # The pairs consulted: at least so many, or this share of all.
_UNLIKELY = 0.4


def overtaking(lag: float, finished: Sequence[tuple[float, float]]) -> float:
    """How often a trial that lagged by about this much ended ahead. Each is (early, final)."""
    if lag <= 0 or len(finished) < _FEWEST_FINISHED:
        return 1
    early, final = np.transpose(finished)
    ahead, behind = np.nonzero(early[:, None] > early)
    unlike = np.abs(np.log((early[ahead] - early[behind]) / lag))
    like = np.argsort(unlike)[: max(_LIKE_PAIRS, int(_LIKE_SHARE * len(ahead)))]
    return float(((final[behind] >= final[ahead])[like].sum() + 1) / (len(like) + 2))


def hopeless(
    early: float, rivals: Sequence[float], finished: Sequence[tuple[float, float]]
) -> bool:
    """`rivals` are the early scores of the finished trials that cost no more."""
    return overtaking(max(rivals, default=early) - early, finished) < _UNLIKELY


def should_stop(trial: Trial, curve: Sequence[float], trials: Sequence[Trial]) -> bool:
    look = len(curve) - 1
    if trial.references:
        return False
    early = {each: each.curve[look] for each in scored(trials) if len(each.curve) > look + 1}
    rivals = [
        score
        for each, score in early.items()
        if all(theirs <= ours for theirs, ours in zip(each.costs, trial.costs, strict=True))
        # A schedule begins on smaller inputs, which holds back the early scores of large ones.
        and each.design.imgsz >= trial.design.imgsz
        and not each.over
    ]
    return hopeless(curve[look], rivals, [(score, each.map50) for each, score in early.items()])
