"""From a folder of labelled images to predictions, through the Python API.

python examples/search_to_predictions.py DATA IMAGE [SEARCH_EPOCHS FINAL_EPOCHS]
"""

import sys
from pathlib import Path

from nas.search import search
from nas.train import train

data, image = map(Path, sys.argv[1:3])
search_epochs, final_epochs = map(int, sys.argv[3:]) if sys.argv[3:] else (None, None)

space = Path(__file__).with_name("my_space.yaml")
found = search(space=str(space), data=data, epochs=search_epochs, seeds=0)
for trial in found.front:
    print(f"On the front: {trial.name}, mAP@0.5 {trial.map50:.3f}, {trial.gflops:.3f} GFLOPs")

trained = train(str(found.folder), pick="lean", epochs=final_epochs)

from ultralytics import YOLO  # noqa: E402 (after steelnas, which keeps it offline)

model = YOLO(trained.folder / "best.onnx", task="detect")
result = model.predict(image, iou=0.5, conf=trained.validation.confidence)[0]
print(f"Defects in {image.name}: {result.summary()}")
