"""Build a paper's design in stock Ultralytics, ready for `model.train(data=...)`."""

from pathlib import Path

from ultralytics import YOLO

import search_spaces  # noqa: F401 (teaches Ultralytics the blocks)
from nas.export import export

model = YOLO(export("didw", Path("didw.yaml"), classes=6))
print(
    f"{sum(parameter.numel() for parameter in model.model.parameters()):,} parameters in training"
)
