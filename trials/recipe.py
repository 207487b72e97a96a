"""How every design is trained and scored. A run freezes these, so its scores stay comparable."""

import math
from dataclasses import dataclass, replace

from search_spaces.choices import up_to_stride

_FINE_TUNING = 0.4  # Of the learning rates.


@dataclass(frozen=True)
class Recipe:
    batch: int = 16
    muon_rate: float = 0.03
    adam_rate: float = 0.008
    momentum: float = 0.9
    weight_decay: float = 0.05
    warm_up: float = 0.03  # Shares of the schedule.
    cool_down: float = 0.7
    small_share: float = 0.65  # These first steps take inputs of half the size,
    least_small: int = 128  # but of no less than this. At 64 px a step saves too little.
    norm_momentum: float = 0.1  # Stock's 0.03 lags behind the weights in a short schedule.
    # The harder augmentation only pays once images are seen many times. It comes in between these.
    few_epochs: int = 30
    many_epochs: int = 90
    zoom: tuple[float, float] = (1.25, 1.5)  # In or out, at most: with few epochs, and with many.
    fade: tuple[float, float] = (0.4, 0.2)  # The last share, in which augmentation dies away.
    shift: float = 0.1  # Shares of the input's sides.
    contrast: float = 1.3
    brightness: float = 0.1
    saturation: float = 1.6
    taught: float = 0.5  # The share of the loss that comes from a lesson, where there is one.
    nms_iou: float = 0.5
    least_confidence: float = 0.001

    def for_fine_tuning(self) -> Recipe:
        rates = self.muon_rate * _FINE_TUNING, self.adam_rate * _FINE_TUNING
        return replace(self, muon_rate=rates[0], adam_rate=rates[1])

    def steps(self, epochs: float, images: int) -> int:
        return math.ceil(epochs * images / min(self.batch, images))

    def rate_factor(self, step: int, steps: int) -> float:
        return min((step + 1) / (self.warm_up * steps), 1, (1 - step / steps) / self.cool_down)

    def strength(self, step: int, steps: int, epochs: float) -> float:
        few, many = self.fade
        return min(1, (1 - step / steps) / (few + self.hardness(epochs) * (many - few)))

    def hardness(self, epochs: float) -> float:
        """From 0 to 1. It is also the share of the images that become mosaics."""
        return min(max((epochs - self.few_epochs) / (self.many_epochs - self.few_epochs), 0), 1)

    def small_steps(self, steps: int) -> int:
        return int(self.small_share * steps)

    def small_shape(self, shape: tuple[int, int]) -> tuple[int, int]:
        scale = min(max(0.5, self.least_small / max(shape)), 1)
        height, width = (up_to_stride(round(side * scale)) for side in shape)
        return height, width
