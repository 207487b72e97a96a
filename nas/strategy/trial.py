"""One training of one design."""

from dataclasses import dataclass
from typing import Literal

from search_spaces.design import Design
from trials.records import Score

State = Literal["WAITING", "RUNNING", "COMPLETE", "FAIL", "PRUNED"]  # Optuna's names.
Stage = Literal["search", "confirmation"]  # Each is a study, and numbers its own trials.


@dataclass(frozen=True)
class Trial:
    number: int
    design: Design
    shape: tuple[int, int]
    references: tuple[str, ...]  # Pinned choices can make two references one design.
    gflops: float
    params: int
    seed: int
    epochs: int
    stage: Stage = "search"
    state: State = "WAITING"
    seconds: float = 0
    score: Score | None = None
    failure: str | None = None
    loaded: float | None = None  # The share of its parameters that started from a checkpoint.

    @property
    def key(self) -> str:
        return f"{self.stage}-{self.number}"

    @property
    def training(self) -> tuple[Design, int, int]:
        """Within a run, these decide the model."""
        return self.design, self.seed, self.epochs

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
