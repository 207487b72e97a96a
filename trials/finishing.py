"""What follows a schedule's last step: score the model, and keep it."""

from dataclasses import dataclass
from pathlib import Path

from trials.data.cache import CachedImages
from trials.detecting import detect
from trials.records import Score
from trials.scoring import score
from trials.training import Training
from trials.weights import save_for_inference


@dataclass(frozen=True)
class Finish:
    validation: CachedImages
    weights: Path
    detections: Path

    def __call__(self, training: Training) -> Score:
        detections = detect(training.model, self.validation, training.job.recipe)
        save_for_inference(training.model, self.weights)
        detections.save(self.detections)
        return score(detections)
