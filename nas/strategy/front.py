"""The Pareto front of accuracy and costs, and the picks from it."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from nas.strategy.trial import Trial

type _Losses = tuple[float, ...]


def scored(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.state == "COMPLETE"]


def front(trials: Iterable[Trial]) -> list[Trial]:
    """The trials that no other beats or equals in every objective, the most accurate first."""
    kept: list[tuple[_Losses, Trial]] = []
    for losses, trial in sorted(((_losses(t), t) for t in scored(trials)), key=itemgetter(0)):
        if not any(_dominates(other, losses) for other, _ in kept):
            kept.append((losses, trial))
    return [trial for _, trial in kept]


def finalists(trials: Sequence[Trial]) -> list[Trial]:
    """The front, that within the limits, and the scored references: the most accurate first."""
    references = (trial for trial in scored(trials) if trial.references)
    shown = {*front(trials), *_allowed_front(trials), *references}
    return sorted(shown, key=lambda trial: (_losses(trial), trial.number))


def picks(trials: Iterable[Trial]) -> dict[str, Trial]:
    """Within the limits: the most accurate, and the cheapest within a standard error of it."""
    candidates = _allowed_front(trials)
    if not candidates:
        return {}
    best = candidates[0]
    assert best.score is not None
    close = [each for each in candidates if each.map50 >= best.map50 - best.score.standard_error]
    return {"best": best, "lean": min(close, key=lambda trial: trial.costs)}


def _allowed_front(trials: Iterable[Trial]) -> list[Trial]:
    return front(trial for trial in trials if not trial.over)


def _losses(trial: Trial) -> _Losses:
    return -trial.map50, *trial.costs


def _dominates(ours: _Losses, theirs: _Losses) -> bool:
    return ours != theirs and all(a <= b for a, b in zip(ours, theirs, strict=True))
