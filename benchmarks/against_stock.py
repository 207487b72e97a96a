"""Set models from nas.train beside one from Ultralytics' trainer, scored alike.

python benchmarks/against_stock.py --data neu-det --stock best.pt runs/plain runs/alone runs/taught

Each is compared with the stock model and with the one before it, so list them one change at a time.
The intervals are of 95%, and cover the images but not the seeds. `--baseline` would refuse this
comparison on a split of ours, as it cannot know that stock_training.py used the same one.
"""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from trials.privacy import keep_ultralytics_private

keep_ultralytics_private()

import torch

from nas.confirmation.intervals import Evidence
from nas.sources import from_model
from nas.store.folders import ModelFolder
from search_spaces.cost import cost_of
from trials.baseline import Baseline
from trials.checkpoints import Checkpoint
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset
from trials.detecting import detect_on_test
from trials.recipe import Recipe
from trials.records import Detections
from trials.scoring import score

STOCK = "stock"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--stock", type=Path, required=True, help="from stock_training.py")
    parser.add_argument("--split", choices=("val", "test"), default="val")
    parser.add_argument("models", type=Path, nargs="+", help="folders of nas.train")
    given = parser.parse_args()
    dataset, settings = load_dataset(DataOptions(given.data)), (Recipe(), torch.device("cpu"))
    stock = Baseline(Checkpoint.read(given.stock, "--stock"), dataset)
    costs, found = {STOCK: stock.cost()}, {STOCK: stock.detect(given.split, *settings)}
    for path in given.models:
        ours = from_model(ModelFolder(path))
        if ours.record.data.digest != dataset.digest or not ours.weights:
            sys.exit(f"{path} is not a finished training on this data and split.")
        costs[str(path)] = cost_of(ours.blueprint)
        found[str(path)] = (
            detect_on_test(ours.blueprint, ours.weights, dataset, *settings)
            if given.split == "test"
            else Detections.load(ours.detections)
        )
    groups = [image.group for image in dataset.part(given.split)]
    evidence, names = Evidence.of_models(found, groups), list(found)
    for place, name in enumerate(names):
        row = {"model": name, "split": given.split, "map50": score(found[name]).map50}
        row |= {"gflops": costs[name].gflops, "params": costs[name].params}
        rivals = dict.fromkeys([STOCK, names[place - 1]] if place else [])
        gains = {each: asdict(evidence.between_models(name, each).difference) for each in rivals}
        print(json.dumps(row | {"gains": gains}))


if __name__ == "__main__":
    main()
