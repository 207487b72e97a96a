"""What the commands return to a Python caller."""

from dataclasses import dataclass
from pathlib import Path

from nas.strategy.trial import Trial
from trials.records import Score


@dataclass(frozen=True)
class SearchResult:
    folder: Path
    trials: tuple[Trial, ...]
    front: tuple[Trial, ...]
    picks: dict[str, Trial]  # `best` and `lean`, once any trial has finished.
    verdict: tuple[str, ...] = ()  # The other figures are in `summary.json`.


@dataclass(frozen=True)
class TrainResult:
    folder: Path
    validation: Score
    test: Score | None
