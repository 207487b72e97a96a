"""One training of one design."""

from dataclasses import dataclass, field
from typing import Literal

from nas.strategy.goal import Amounts, Goal, Measure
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
    curve: tuple[float, ...] = ()  # Its validation scores, as far as it got.
    latency: float | None = None  # In milliseconds, if the goal needs it.
    goal: Goal = field(default_factory=Goal)

    @property
    def amounts(self) -> Amounts:
        counted: dict[Measure, float] = {"flops": self.gflops, "params": self.params}
        return counted | ({"latency": self.latency} if self.latency else {})

    @property
    def costs(self) -> tuple[float, ...]:
        """Those that are objectives."""
        return tuple(self.amounts[measure] for measure in self.goal.costs)

    @property
    def over(self) -> list[Measure]:
        """The limits that it breaks, as only a reference may."""
        return [measure for measure, load in self.goal.loads(self.amounts).items() if load > 1]

    @property
    def answered(self) -> bool:
        """Whether it was trained in full, or until it proved hopeless."""
        return self.state in ("COMPLETE", "PRUNED")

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
