"""Folders that are ours: recognised by their record, locked while in use, never another's."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout
from pydantic import ValidationError

from nas.store.records import FolderRecord, ModelRecord, RunRecord
from nas.strategy.trial import Trial
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.data.dataset import Split
from trials.files import PARTIAL_PREFIX, write_text
from trials.starts import Start, StartingWeights, nearest

_LOCK = ".lock"
_LITTER = (_LOCK, PARTIAL_PREFIX, ".DS_Store", "Thumbs.db", "desktop.ini")


class Folder[Record: FolderRecord]:
    record_name: ClassVar[str]
    kind: ClassVar[str]
    record_type: type[Record]

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self.artifacts = self.path / "artifacts"
        self.gallery = self.artifacts / "gallery.json"
        self.report = self.path / "report.html"

    @property
    def exists(self) -> bool:
        return (self.path / self.record_name).is_file()

    def read(self) -> Record:
        file = self.path / self.record_name
        if not self.exists:
            cause = f"it has no {self.record_name}" if self.path.is_dir() else "no such folder"
            raise UserError(f"{self.path}: not the folder of {self.kind}: {cause}.")
        try:
            record = self.record_type.model_validate(json.loads(file.read_bytes()))
            if record.plugin:
                record.plugin.declare()
            return record
        except ValidationError as error:
            place, problem = error.errors()[0]["loc"], error.errors()[0]["msg"]
            if place == ("format",):
                raise UserError(
                    f"{file}: written by a later steelnas. Upgrade to open it."
                ) from None
            cause = f"{'.'.join(map(str, place))}: {problem}"
        except ValueError as error:
            cause = str(error)
        raise UserError(f"{file}: damaged, or not written by steelnas ({cause}).")

    def starting(self, start: Start) -> StartingWeights:
        return StartingWeights(
            start, self.artifacts.absolute() / f"start-{start.digest}.safetensors"
        )

    def weights_for(self, record: Record, design: Design) -> StartingWeights | None:
        return self.starting(nearest(record.starts, design)) if record.starts else None

    def earlier(self) -> Record | None:
        """The record to resume from, or None if the folder is new. Anything else is refused."""
        if self.exists:
            return self.read()
        if self.path.exists() and (
            not self.path.is_dir()
            or any(not each.name.startswith(_LITTER) for each in self.path.iterdir())
        ):
            raise UserError(
                f"{self.path}: already holds something that is not {self.kind}, and is left as it "
                "is. Name a new folder with --out."
            )
        return None

    def write(self, record: Record) -> None:
        write_text(
            self.path / self.record_name, json.dumps(record.model_dump(mode="json"), indent=1)
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock is the operating system's, and dies with this process."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / _LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(f"{self.path}: another command is working in this folder.") from None
        try:
            for folder in (self.path, self.artifacts):
                for leftover in folder.glob(f"{PARTIAL_PREFIX}*"):
                    leftover.unlink()
            yield
        finally:
            lock.release()

    def require_same(self, settings: Mapping[str, tuple[object, object]]) -> None:
        """Each setting as (stored, asked for). None asks for nothing."""
        changes = [
            f"{name} was {before}, and is now {now}"
            for name, (before, now) in settings.items()
            if now is not None and before != now
        ]
        if changes:
            raise UserError(
                f"{self.path}: cannot be resumed, as its scores would not be comparable: "
                f"{'; '.join(changes)}. Undo the change, or name a new folder with --out."
            )


class RunFolder(Folder[RunRecord]):
    record_name, kind, record_type = "run.json", "a search", RunRecord

    def weights(self, trial: Trial) -> Path:
        return self.artifacts / f"{trial.key}.safetensors"

    def checkpoint(self, trial: Trial) -> Path:
        return self.artifacts / f"{trial.key}-checkpoint.safetensors"

    def detections(self, trial: Trial, split: Split = "val") -> Path:
        return self.artifacts / f"{trial.key}-{split}.npz"


class ModelFolder(Folder[ModelRecord]):
    record_name, kind, record_type = "model.json", "a training", ModelRecord

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.weights = self.artifacts / "weights.safetensors"
        self.lesson = self.artifacts / "lesson.safetensors"
        self.detections = self.artifacts / "val.npz"
        self.checkpoint = self.artifacts / "checkpoint.safetensors"
