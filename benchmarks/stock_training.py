"""Train from scratch with Ultralytics' own trainer, and print the result as one line of JSON.

python benchmarks/stock_training.py --data neu-det --imgsz 192 --out runs/peer epochs=100
"""

import argparse
import ast
import json
import time
from pathlib import Path

import psutil

from trials.data.cache import cached
from trials.data.dataset import DataOptions, Dataset
from trials.data.loading import load_dataset
from trials.data.sizes import canvas
from trials.data.yolo_copy import write_yolo
from trials.privacy import keep_ultralytics_private
from trials.recipe import Recipe


def train(
    design: str | Path, data: Path, out: Path, threads: int, options: dict
) -> tuple[Path, list[float]]:
    """The last weights, and how long each epoch took."""
    import torch
    from ultralytics import YOLO
    from ultralytics.utils import USER_CONFIG_DIR

    (USER_CONFIG_DIR / "Arial.ttf").touch()  # Or the trainer would try to download it.
    model, starts, ends = YOLO(design), [], []
    model.add_callback("on_pretrain_routine_start", lambda _: torch.set_num_threads(threads))
    model.add_callback("on_train_epoch_start", lambda _: starts.append(time.monotonic()))
    model.add_callback("on_train_epoch_end", lambda _: ends.append(time.monotonic()))
    # Its check of float16 would download a model.
    amp = "bf16" if options["device"] != "cpu" else False
    shared = {"cache": True, "val": False, "plots": False, "amp": amp}
    model.train(data=data, project=out.resolve(), **shared | options)
    return model.trainer.last, [end - start for start, end in zip(starts, ends, strict=True)]


def scores(weights: Path, dataset: Dataset, data: Path, imgsz: int) -> dict[str, float]:
    """Validation mAP@0.5 by its own validator, which pads the images, and by ours."""
    from ultralytics import YOLO

    settings = {"imgsz": imgsz, "iou": Recipe().nms_iou, "plots": False, "device": "cpu"}
    padded = YOLO(weights).val(data=data, project=weights.parent, **settings)
    return {"padded": float(padded.box.map50), "unpadded": unpadded_score(weights, dataset, imgsz)}


def unpadded_score(weights: Path, dataset: Dataset, imgsz: int) -> float:
    from ultralytics import YOLO

    from trials.detecting import detect
    from trials.scoring import score

    images = cached(dataset, "val", canvas(dataset, imgsz))
    return score(detect(YOLO(weights).model, images, Recipe())).map50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--imgsz", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--no-score", action="store_true")
    parser.add_argument("options", nargs="*", help="of YOLO.train, as NAME=PYTHON_VALUE")
    given = parser.parse_args()
    options = {k: ast.literal_eval(v) for k, v in (each.split("=") for each in given.options)}
    keep_ultralytics_private()

    copying = time.time()
    dataset = load_dataset(DataOptions(given.data))
    data = write_yolo(dataset, given.out / "data")
    copying = time.time() - copying  # Its users have such a folder already.
    options |= {"imgsz": given.imgsz, "device": given.device}
    weights, epochs = train("yolo11n.yaml", data, given.out, given.threads, options)
    seconds = time.time() - psutil.Process().create_time() - copying
    scored = {} if given.no_score else scores(weights, dataset, data, given.imgsz)
    print(json.dumps({"seconds": seconds, "epoch_seconds": epochs, **scored}))


if __name__ == "__main__":
    main()
