"""One design's turn in a search."""

from dataclasses import dataclass
from typing import Literal

from search_spaces.design import Design
from trials.records import Score

State = Literal["WAITING", "RUNNING", "COMPLETE", "FAIL", "PRUNED"]  # Optuna's names.


@dataclass(frozen=True)
class Trial:
    number: int
    design: Design
    shape: tuple[int, int]
    references: tuple[str, ...]  # Pinned choices can make two references one design.
    gflops: float
    params: int
    state: State
    seconds: float = 0
    score: Score | None = None
    failure: str | None = None

    @property
    def name(self) -> str:
        return self.references[0] if self.references else self.design.id

    @property
    def label(self) -> str:
        return " = ".join(self.references) or self.design.id

    @property
    def map50(self) -> float:
        assert self.score is not None
        return self.score.map50
