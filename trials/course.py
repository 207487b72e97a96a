"""A training with its validations and checkpoints, from a fresh model to saved weights."""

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
# A kill loses this share of the training so far, but no less and no more than these seconds.
_AT_RISK, _LEAST_SECONDS, _MOST_SECONDS = 0.25, 5, 120


@dataclass(frozen=True)
class Outputs:
    validation: CachedImages
    weights: Path
    detections: Path
    checkpoint: Path  # Whoever records the score removes it.
    validations: int = VALIDATIONS


class Course:
    """It goes on from the checkpoint if there is one, and ends as if it had never stopped."""

    def __init__(self, job: Job, outputs: Outputs, device: torch.device) -> None:
        start = time.monotonic()
        self._training, self._outputs = Training(job, device), outputs
        steps, parts = self._training.steps, outputs.validations
        self._stops = sorted({math.ceil(steps * n / parts) for n in range(1, parts + 1)})
        self._curve = torch.zeros(len(self._stops), dtype=torch.float64)
        self.seconds = self._saved_at = self.stepping_seconds = 0.0
        if outputs.checkpoint.exists():
            state = load_tensors(outputs.checkpoint)
            self._training.restore(state)
            self._curve = state["curve"]
            self._training.note_score(float(self._curve.max()))
            self.seconds = self._saved_at = float(state["seconds"])
        self.seconds += time.monotonic() - start

    def advance(self, seconds: float) -> Update:
        """Train for about this long. The update that ends the course has its score."""
        start, training, result = time.monotonic(), self._training, None
        curve: tuple[float, ...] = ()
        stop = next(step for step in self._stops if step > training.step)
        loss = training.advance(seconds, until=stop)
        self.stepping_seconds += time.monotonic() - start
        if training.step == stop:
            detections = detect(training.model, self._outputs.validation, training.job.recipe)
            scored = score(detections)
            self._curve[self._stops.index(stop)] = scored.map50
            training.note_score(scored.map50)
            curve = tuple(self._curve[: self._stops.index(stop) + 1].tolist())
            if training.done:
                save_for_inference(training.model, self._outputs.weights)
                detections.save(self._outputs.detections)
                result = replace(scored, curve=curve)
        self.seconds += time.monotonic() - start
        at_risk = min(max(_AT_RISK * self.seconds, _LEAST_SECONDS), _MOST_SECONDS)
        if not training.done and self.seconds - self._saved_at >= at_risk:
            self._save()
        done = training.step / training.steps
        return Update(done, self.seconds, loss, result, loaded=training.loaded, curve=curve)

    def _save(self) -> None:
        own = {"curve": self._curve, "seconds": torch.tensor(self.seconds)}
        save_tensors(self._training.state() | own, self._outputs.checkpoint)
        self._saved_at = self.seconds
