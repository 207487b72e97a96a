"""The content of `run.json` and `model.json`."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from nas.confirmation.intervals import Comparison
from nas.data_summary import summarise
from nas.strategy.goal import Goal
from nas.strategy.planning import Plan
from search_spaces.choices import Value
from search_spaces.plugin import PluginRecord
from search_spaces.space import Space
from trials.data.dataset import SPLITS, DataOptions, Dataset, Finding, Split
from trials.recipe import Recipe
from trials.records import Score
from trials.starts import Start

_LIBRARIES = ("steelnas", "torch", "ultralytics", "ray", "optuna", "fvcore", "numpy")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class DataRecord(Record):
    name: str
    options: DataOptions
    generated: bool  # The sample that stands in for a user's data.
    digest: str
    classes: tuple[str, ...]
    facts: list[tuple[str, str]]
    findings: tuple[Finding, ...]
    split: dict[Split, list[str]]
    groups: dict[Split, list[int]]  # Per image. Those of one source share a number.
    own_splits: tuple[Split, ...]

    @classmethod
    def of(cls, dataset: Dataset, options: DataOptions, generated: bool) -> DataRecord:
        return cls(
            name=dataset.name,
            options=options,
            generated=generated,
            digest=dataset.digest,
            classes=dataset.classes,
            facts=summarise(dataset).headline(),
            findings=dataset.findings,
            split={split: [image.name for image in dataset.part(split)] for split in SPLITS},
            groups={split: [image.group for image in dataset.part(split)] for split in SPLITS},
            own_splits=dataset.own_splits,
        )

    @property
    def title(self) -> str:
        return "the generated sample (not real steel)" if self.generated else self.name

    @property
    def leaks(self) -> list[Finding]:
        """The findings that bear on every score."""
        return [f for f in self.findings if f.kind in ("leak", "val_is_test", "shared_source")]

    @property
    def identity(self) -> str:
        return f"of digest {self.digest} (images, labels and split)"


class Meeting(Record):
    """`best.pt` and the user's model, on images that neither was trained on."""

    weights: str  # The name of the file that `best.pt` was made from.
    split: Split
    ours: Score
    yours: Score
    comparison: Comparison


class BaselineRecord(Record):
    path: Path
    digest: str
    shape: tuple[int, int]
    gflops: float
    params: int
    validation: Score
    meeting: Meeting | None = None


class FolderRecord(Record):
    format: Literal[1] = 1
    seed: int
    recipe: Recipe
    hardware: str
    versions: dict[str, str] = Field(
        default_factory=lambda: (
            {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
        )
    )
    data: DataRecord
    plugin: PluginRecord | None = None
    starts: tuple[Start, ...] = ()
    familiar: tuple[str, ...] = ()  # The starts that have this data's class names.
    baseline: BaselineRecord | None = None

    def may_have_seen(self, split: Split) -> bool:
        """Whether the starting weights were probably trained on it."""
        return bool(self.familiar) and split not in self.data.own_splits

    @property
    def origin(self) -> str:
        return f"from {' or '.join(start.name for start in self.starts) or 'scratch'}"


class RunRecord(FolderRecord):
    space: Space  # With the user's pins, and before the plan settled its input sizes.
    grid: bool
    plan: Plan
    notes: tuple[str, ...]  # What the plan had to say.
    goal: Goal = Goal()
    processor: str = ""  # The driver's, on which a timed goal's latencies are measured.

    @property
    def sized_space(self) -> Space:
        return self.space.sized(self.plan.top)


class ModelRecord(FolderRecord):
    name: str
    choices: dict[str, Value]
    shape: tuple[int, int]
    epochs: int
    gflops: float
    params: int
    searched: bool = False  # Whether its design may have been picked on the same validation images.
    teachers: tuple[str, ...] = ()
    loaded: float | None = None
    validation: Score | None = None  # Set once training has ended.
    test: Score | None = None
    latency: float | None = None  # In milliseconds, on `hardware`'s processor.
