"""A trial as Ray Tune runs it: a few seconds of training per step."""

import time
from dataclasses import dataclass
from typing import Any

import torch
from ray import tune

from trials.finishing import Finish
from trials.records import Update
from trials.training import Job, Training

_SECONDS_PER_STEP = 2.0  # How soon the driver hears of progress, and a stop takes effect.


@dataclass(frozen=True)
class Order:
    job: Job
    finish: Finish
    device: str
    threads: int


class Trial(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        self._order: Order = config["order"]
        self._training: Training | None = None
        self._seconds = 0.0

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self.setup(new_config)
        return True

    def step(self) -> dict[str, Any]:
        try:
            update = self._advance()
        except Exception as error:  # Reported as a result, so that the warm worker survives.
            update = Update(0, self._seconds, failure=f"{type(error).__name__}: {error}")
        ended = bool(update.score or update.failure)
        if ended:
            self._training = None
            torch.cuda.empty_cache()
        return {"update": update, "done": ended}

    def _advance(self) -> Update:
        start = time.monotonic()
        if self._training is None:
            torch.set_num_threads(self._order.threads)
            self._training = Training(self._order.job, torch.device(self._order.device))
        training = self._training
        loss = training.advance(_SECONDS_PER_STEP)
        score = self._order.finish(training) if training.done else None
        self._seconds += time.monotonic() - start
        return Update(training.step / training.steps, self._seconds, loss, score)
