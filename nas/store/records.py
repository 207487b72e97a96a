"""The content of `run.json` and `model.json`."""

import platform
from importlib.metadata import version
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from nas.data_summary import summarise
from nas.strategy.planning import Plan
from search_spaces.choices import Value
from search_spaces.space import Space
from trials.data.dataset import SPLITS, DataOptions, Dataset, Finding, Split
from trials.recipe import Recipe
from trials.records import Score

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

    @classmethod
    def of(cls, dataset: Dataset, options: DataOptions, generated: bool) -> "DataRecord":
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


class RunRecord(FolderRecord):
    space: Space  # With the user's pins, and before the plan settled its input sizes.
    grid: bool
    plan: Plan
    notes: tuple[str, ...]  # What the plan had to say.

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
    validation: Score | None = None  # Set once training has ended.
    test: Score | None = None
    latency: float | None = None  # In milliseconds, on `hardware`'s processor.
