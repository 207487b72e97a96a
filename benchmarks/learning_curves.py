"""Train random designs in full, and add each one's learning curve to a table. It resumes.

python benchmarks/learning_curves.py --data neu-det --imgsz 192 --epochs 20 curves.csv

Several copies can run at once: each takes the next design that none has taken.
"""

import argparse
import csv
import json
import tempfile
from itertools import islice
from pathlib import Path
from random import Random

from trials.privacy import keep_ultralytics_private

keep_ultralytics_private()

import torch
from filelock import FileLock, Timeout
from our_training import trained

from search_spaces.blueprint import Blueprint
from search_spaces.cost import cost_of
from search_spaces.space_file import load_space
from trials.data.cache import training_images
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset
from trials.data.sizes import canvas
from trials.recipe import Recipe
from trials.training import Job

COLUMNS = ["design", "seed", "flops", "params", "score_1/4", "score_2/4", "score_3/4", "score"]
COLUMNS += ["choices"]
MOST_COST = 1.25  # Times the baseline's FLOPs and parameters. Nearly all of a front lies below.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--imgsz", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--designs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="of the training, not of the designs")
    given = parser.parse_args()
    torch.set_num_threads(1)
    dataset = load_dataset(DataOptions(given.data))
    images = training_images(dataset, given.imgsz)
    if not given.table.exists():
        add(given.table, COLUMNS)
    for blueprint in islice(drawn(dataset, given.imgsz), given.designs):
        design, cost = blueprint.design, cost_of(blueprint)
        key = f"{design.id},{given.seed},"
        try:
            with FileLock(Path(tempfile.gettempdir(), f"steelnas-curve-{key}"), timeout=0):
                if key in given.table.read_text():
                    continue
                job = Job(blueprint, images, Recipe(), given.epochs, given.seed)
                _, score = trained(job, dataset, "cpu")
                scores = [round(100 * each, 2) for each in score.curve]
                row = [design.id, given.seed, cost.flops, cost.params]
                add(given.table, [*row, *scores, json.dumps(design.choices)])
        except Timeout:
            continue


def drawn(dataset, top):
    space, random = load_space("steel").sized(top), Random(0)

    def blueprint(design):
        return Blueprint(design, dataset.classes, canvas(dataset, design.imgsz))

    baseline = cost_of(blueprint(space.reference_designs()["yolo11n"]))
    while True:
        candidate = blueprint(space.sample(random))
        cost = cost_of(candidate)
        if max(cost.flops / baseline.flops, cost.params / baseline.params) <= MOST_COST:
            yield candidate


def add(table: Path, row: list) -> None:
    with table.open("a", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(row)


if __name__ == "__main__":
    main()
