"""The Pareto front of accuracy, FLOPs and parameters, and the picks from it."""

from collections.abc import Iterable, Sequence

from nas.strategy.trial import Trial


def scored(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.state == "COMPLETE"]


def front(trials: Iterable[Trial]) -> list[Trial]:
    """The trials that no other beats or equals in all three, the most accurate first."""
    kept: list[Trial] = []
    for trial in sorted(scored(trials), key=_losses):
        if not any(_dominates(other, trial) for other in kept):
            kept.append(trial)
    return kept


def finalists(trials: Sequence[Trial]) -> list[Trial]:
    """The front and the scored references, the most accurate first."""
    shown = {*front(trials), *(trial for trial in scored(trials) if trial.references)}
    return sorted(shown, key=lambda trial: (_losses(trial), trial.number))


def picks(trials: Iterable[Trial]) -> dict[str, Trial]:
    """`best` is the most accurate, and `lean` the cheapest within a standard error of it."""
    candidates = front(trials)
    if not candidates:
        return {}
    best = candidates[0]
    assert best.score is not None
    close = [each for each in candidates if each.map50 >= best.map50 - best.score.standard_error]
    return {"best": best, "lean": min(close, key=lambda trial: (trial.gflops, trial.params))}


def _losses(trial: Trial) -> tuple[float, float, int]:
    return -trial.map50, trial.gflops, trial.params


def _dominates(trial: Trial, other: Trial) -> bool:
    ours, theirs = _losses(trial), _losses(other)
    return ours != theirs and all(a <= b for a, b in zip(ours, theirs, strict=True))
