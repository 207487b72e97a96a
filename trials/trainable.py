"""A trial as Ray Tune runs it: a few seconds of training per step."""

import errno
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import torch
from ray import tune

from search_spaces.plugin import Plugin
from trials.course import Course, Outputs
from trials.devices import choose_device
from trials.probing import step_seconds
from trials.records import Update
from trials.training import Job
from trials.visiting import Visit

# How soon a stop takes effect. Between steps a worker waits for the driver, which may be proposing.
_SECONDS_PER_STEP = 4.0


@dataclass(frozen=True)
class Posting:
    """How every worker of a search sets itself up."""

    device: str
    threads: int
    plugin: Plugin | None = None
    depot: Any = None  # On a cluster, the actor that has the driver's files.

    def take_up(self) -> tuple[torch.device, Visit | None]:
        torch.set_num_threads(self.threads)
        if self.plugin:
            self.plugin.install()
        return choose_device(self.device), Visit(self._ask_depot) if self.depot else None

    def _ask_depot(self, method: str, *arguments: object) -> Any:
        try:
            return ray.get(getattr(self.depot, method).remote(*arguments))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None


@dataclass(frozen=True)
class Order:
    job: Job
    outputs: Outputs
    posting: Posting


class Trial(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        self._order: Order = config["order"]
        self._course: Course | None = None
        self._visit: Visit | None = None

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self.setup(new_config)
        return True

    def step(self) -> dict[str, Any]:
        try:
            update = self._advance()
        except Exception as error:  # Reported as a result, so that the warm worker survives.
            seconds = self._course.seconds if self._course else 0
            full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
            update = Update(0, seconds, failure=f"{type(error).__name__}: {error}", disk_full=full)
        ended = bool(update.score or update.failure)
        if ended:
            self._course = None
            torch.cuda.empty_cache()
        return {"update": update, "done": ended}

    def _advance(self) -> Update:
        if self._course is None:
            job, outputs = self._order.job, self._order.outputs
            device, self._visit = self._order.posting.take_up()
            if self._visit:
                job = self._visit.job_here(job)
                outputs = self._visit.outputs_here(outputs, Path(self.logdir))
            self._course = Course(job, outputs, device)
        update = self._course.advance(_SECONDS_PER_STEP)
        if self._visit:
            self._visit.send_back()
        return update


def probe(job: Job, posting: Posting) -> float:
    """`step_seconds` on a worker."""
    device, visit = posting.take_up()
    return step_seconds(visit.job_here(job) if visit else job, device)
