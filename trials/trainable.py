"""A trial as Ray Tune runs it: a few seconds of training per step."""

from dataclasses import dataclass
from typing import Any

import torch
from ray import tune

from search_spaces.plugin import Plugin
from trials.course import Course, Outputs
from trials.records import Update
from trials.training import Job

_SECONDS_PER_STEP = 2.0  # How soon the driver hears of progress, and a stop takes effect.


@dataclass(frozen=True)
class Order:
    job: Job
    outputs: Outputs
    device: str
    threads: int
    plugin: Plugin | None = None


class Trial(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        self._order: Order = config["order"]
        self._course: Course | None = None

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self.setup(new_config)
        return True

    def step(self) -> dict[str, Any]:
        try:
            update = self._advance()
        except Exception as error:  # Reported as a result, so that the warm worker survives.
            seconds = self._course.seconds if self._course else 0
            update = Update(0, seconds, failure=f"{type(error).__name__}: {error}")
        ended = bool(update.score or update.failure)
        if ended:
            self._course = None
            torch.cuda.empty_cache()
        return {"update": update, "done": ended}

    def _advance(self) -> Update:
        if self._course is None:
            order = self._order
            torch.set_num_threads(order.threads)
            if order.plugin:
                order.plugin.install()
            self._course = Course(order.job, order.outputs, torch.device(order.device))
        return self._course.advance(_SECONDS_PER_STEP)
