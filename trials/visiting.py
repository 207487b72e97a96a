"""A trial on a machine that shares no folder with the driver."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from trials.course import Outputs
from trials.data.cache import FILES, CachedImages, images_root
from trials.files import cache_root, replacing
from trials.training import Job


class Visit:
    def __init__(self, ask_depot: Callable[..., Any]) -> None:
        """`ask_depot` takes the name of a `Depot` method, and its arguments."""
        self._ask = ask_depot
        self._owed: dict[Path, Path] = {}  # The driver's path, by ours.

    def job_here(self, job: Job) -> Job:
        weights = job.weights
        if weights:
            weights = replace(weights, file=self._once(weights.file, cache_root() / "starts"))
        return replace(job, images=self._images(job.images), weights=weights)

    def outputs_here(self, outputs: Outputs, scratch: Path) -> Outputs:
        theirs = outputs.checkpoint, outputs.weights, outputs.detections
        self._owed = {scratch / path.name: path for path in theirs}
        checkpoint, weights, detections = self._owed
        self._fetch(outputs.checkpoint, checkpoint)
        images = self._images(outputs.validation)
        return Outputs(images, weights, detections, checkpoint, outputs.validations)

    def send_back(self) -> None:
        """Whatever the trial has written since the last call."""
        for ours, theirs in self._owed.items():
            if ours.exists():
                self._ask("write", theirs, ours.read_bytes())
                ours.unlink()

    def _images(self, images: CachedImages) -> CachedImages:
        folder = images_root() / images.folder.name
        for name in FILES:
            self._once(images.folder / name, folder)
        return CachedImages(folder)

    def _once(self, theirs: Path, folder: Path) -> Path:
        """For files whose path says what they hold. This machine's workers share one copy."""
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if not (folder / theirs.name).exists():
                self._fetch(theirs, folder / theirs.name)
        return folder / theirs.name

    def _fetch(self, theirs: Path, ours: Path) -> None:
        if (chunk := self._ask("read", theirs, 0)) is None:
            return
        with replacing(ours) as scratch, scratch.open("wb") as file:
            while chunk:
                file.write(chunk)
                chunk = self._ask("read", theirs, file.tell())
