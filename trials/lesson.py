"""What teachers see in the training images: boxes that each have a confidence."""

from dataclasses import dataclass
from pathlib import Path

import torch

from trials.data.cache import Floats
from trials.weights import load_tensors, save_tensors


@dataclass(frozen=True)
class Lesson:
    boxes: list[Floats]  # Per training image: rows as in `CachedImages`, and last the confidence.
    map50: float  # Of the teachers together, on validation data.

    def save(self, path: Path) -> None:
        rows, counts = torch.cat(list(map(torch.tensor, self.boxes))), list(map(len, self.boxes))
        map50 = torch.tensor(self.map50, dtype=torch.float64)
        save_tensors({"rows": rows, "counts": torch.tensor(counts), "map50": map50}, path)

    @classmethod
    def load(cls, path: Path) -> Lesson:
        stored = load_tensors(path)
        boxes = stored["rows"].split(stored["counts"].tolist())
        return cls([each.numpy() for each in boxes], stored["map50"].item())
