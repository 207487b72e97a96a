"""The checkpoints that `--weights` names, and the copies of them that a folder keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from nas.store.folders import Folder
from search_spaces.errors import UserError
from trials.baseline import shares_classes
from trials.checkpoints import Checkpoint
from trials.data.dataset import Dataset
from trials.starts import Start
from trials.transfer import convert
from trials.weights import load_tensors, save_tensors


@dataclass(frozen=True)
class Checkpoints:
    starts: tuple[Start, ...] = ()  # By width.
    tensors: dict[str, dict[str, Tensor]] = field(default_factory=dict)  # By digest.

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Checkpoints:
        converted = [convert(Checkpoint.read(path, "--weights")) for path in paths]
        by_width: dict[float, Start] = {}
        for start, _ in converted:
            if (other := by_width.setdefault(start.width, start)).digest != start.digest:
                raise UserError(
                    f"--weights: {other.name} and {start.name} both have width {start.width:g}. "
                    "Give one checkpoint per width."
                )
        starts = tuple(by_width[width] for width in sorted(by_width))
        return cls(starts, {start.digest: tensors for start, tensors in converted})

    @classmethod
    def kept_in(cls, folder: Folder[Any]) -> Checkpoints:
        starts = folder.read().starts
        return cls(starts, {s.digest: load_tensors(folder.starting(s).file) for s in starts})

    def keep_in(self, folder: Folder[Any]) -> None:
        for start in self.starts:
            save_tensors(self.tensors[start.digest], folder.starting(start).file)

    def familiar_with(self, dataset: Dataset, renames: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            each.name for each in self.starts if shares_classes(each.classes, dataset, renames)
        )


def identity(starts: Sequence[Start]) -> str:
    return ", ".join(f"of digest {start.digest}" for start in starts) or "none"
