"""A training with its validations, from a fresh model to saved weights."""

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from trials.data.cache import CachedImages
from trials.detecting import detect
from trials.records import Update
from trials.scoring import score
from trials.training import Job, Training
from trials.weights import load_tensors, save_for_inference, save_tensors

VALIDATIONS = 4  # The last is the score. The others only draw the learning curve.


@dataclass(frozen=True)
class Outputs:
    validation: CachedImages
    weights: Path
    detections: Path


class Course:
    def __init__(self, job: Job, outputs: Outputs, device: torch.device) -> None:
        start = time.monotonic()
        self._training, self._outputs = Training(job, device), outputs
        parts = range(1, VALIDATIONS + 1)
        self._stops = sorted({math.ceil(self._training.steps * n / VALIDATIONS) for n in parts})
        self._curve = torch.zeros(len(self._stops), dtype=torch.float64)
        self.seconds = time.monotonic() - start

    def advance(self, seconds: float) -> Update:
        """Train for about this long. The update that ends the course has its score."""
        start, training, result = time.monotonic(), self._training, None
        stop = next(step for step in self._stops if step > training.step)
        loss = training.advance(seconds, until=stop)
        if training.step == stop:
            detections = detect(training.model, self._outputs.validation, training.job.recipe)
            scored = score(detections)
            self._curve[self._stops.index(stop)] = scored.map50
            if training.done:
                save_for_inference(training.model, self._outputs.weights)
                detections.save(self._outputs.detections)
                result = replace(scored, curve=tuple(self._curve.tolist()))
        self.seconds += time.monotonic() - start
        return Update(
            training.step / training.steps, self.seconds, loss, result, None, training.loaded
        )

    def save(self, checkpoint: Path) -> None:
        save_tensors(self._training.state() | {"curve": self._curve}, checkpoint)

    def restore(self, checkpoint: Path) -> None:
        state = load_tensors(checkpoint)
        self._training.restore(state)
        self._curve = state["curve"]
