"""How every design is trained and scored. A run freezes these, so its scores stay comparable."""

import math
from dataclasses import dataclass, replace

_FINE_TUNING = 0.4  # Of the learning rates.


@dataclass(frozen=True)
class Recipe:
    batch: int = 16
    muon_rate: float = 0.02
    adam_rate: float = 0.006
    momentum: float = 0.9
    weight_decay: float = 0.05
    warm_up: float = 0.03  # Shares of the schedule.
    cool_down: float = 0.7
    norm_momentum: float = 0.1  # Stock's 0.03 lags behind the weights in a short schedule.
    zoom: float = 1.25  # In or out, at most.
    shift: float = 0.1  # Shares of the input's sides.
    contrast: float = 1.3
    brightness: float = 0.1
    nms_iou: float = 0.5
    least_confidence: float = 0.001

    def for_fine_tuning(self) -> "Recipe":
        rates = self.muon_rate * _FINE_TUNING, self.adam_rate * _FINE_TUNING
        return replace(self, muon_rate=rates[0], adam_rate=rates[1])

    def steps(self, epochs: int, images: int) -> int:
        return math.ceil(epochs * images / min(self.batch, images))

    def rate_factor(self, step: int, steps: int) -> float:
        return min((step + 1) / (self.warm_up * steps), self.strength(step, steps))

    def strength(self, step: int, steps: int) -> float:
        """Augmentation fades with the learning rate, so training ends on images as they are."""
        return min(1, (1 - step / steps) / self.cool_down)
