"""Train one design as a trial does, and print the result as one line of JSON.

python benchmarks/our_training.py --data neu-det --imgsz 128 --epochs 12 --design odf muon_rate=0.01
"""

import argparse
import ast
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

from trials.privacy import keep_ultralytics_private


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--imgsz", type=int, required=True)
    parser.add_argument("--epochs", type=float, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--design", default="yolo11n", help="a reference of the steel space")
    parser.add_argument("--fix", action="append", default=[], metavar="CHOICE=VALUE")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("changes", nargs="*", help="to the recipe, as NAME=VALUE")
    given = parser.parse_args()
    keep_ultralytics_private()
    print(json.dumps(train(given)))


def train(given: argparse.Namespace) -> dict[str, float]:
    import torch

    from search_spaces.blueprint import Blueprint
    from search_spaces.space_file import load_space, parse_pins
    from trials.data.cache import training_images
    from trials.data.dataset import DataOptions
    from trials.data.loading import load_dataset
    from trials.data.sizes import canvas
    from trials.recipe import Recipe
    from trials.training import Job

    torch.set_num_threads(given.threads)
    dataset = load_dataset(DataOptions(given.data))
    space = load_space("steel").pinned(parse_pins(given.fix)).sized(given.imgsz)
    shape = canvas(dataset, given.imgsz)
    blueprint = Blueprint(space.reference_designs()[given.design], dataset.classes, shape)
    changes = {k: ast.literal_eval(v) for k, v in (each.split("=") for each in given.changes)}
    recipe, images = replace(Recipe(), **changes), training_images(dataset, given.imgsz)
    job = Job(blueprint, images, recipe, given.epochs, given.seed)
    course, score = trained(job, dataset, given.device)
    return {
        "seconds": time.time() - psutil.Process().create_time(),
        "step_seconds": course.stepping_seconds,
        "map50": score.map50,
        "standard_error": score.standard_error,
    }


def trained(job, dataset, device: str):
    """The finished course, and its score."""
    import torch

    from trials.course import Course, Outputs
    from trials.data.cache import cached

    with tempfile.TemporaryDirectory() as folder:
        files = (Path(folder, name) for name in ("weights", "val.npz", "checkpoint"))
        outputs = Outputs(cached(dataset, "val", job.blueprint.shape), *files)
        course = Course(job, outputs, torch.device(device))
        while (score := course.advance(2).score) is None:
            pass
    return course, score


if __name__ == "__main__":
    main()
