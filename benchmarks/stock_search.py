"""What a user would build today: Ray Tune, its OptunaSearch, and Ultralytics' trainer.

python benchmarks/stock_search.py --data neu-det --out runs/stock-search --minutes 200

It searches a space without its references, one trial per core. Repeating the command resumes:
its clock goes on from the last finished trial. trials.jsonl has a line for each of those.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

import psutil

from trials.privacy import keep_ultralytics_private

keep_ultralytics_private()

import nas.tuning  # noqa: F401  It keeps Ray off the network, so it comes first.

# isort: split

import optuna
import ray
import stock_training
import trial_speed
from ray import tune
from ray.tune.search import ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch
from ultralytics import YOLO

from nas.machine import Machine
from nas.strategy.distributions import distributions
from nas.tuning.local_ray import available_cores, local_ray
from search_spaces.blueprint import Blueprint
from search_spaces.cost import cost_of
from search_spaces.space_file import load_space
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset
from trials.data.sizes import canvas, top_size
from trials.data.yolo_copy import write_yolo
from trials.recipe import Recipe

OBJECTIVES = {"map50": "max", "gflops": "min", "params": "min"}


def finished(out: Path) -> list[dict]:
    file = out / "trials.jsonl"
    return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


def trial(point: dict, space, dataset, data: Path, epochs: int) -> dict:
    from ultralytics.utils.callbacks import raytune

    raytune.callbacks.clear()  # They would report each epoch, without our objectives.
    design = space.design(point)
    blueprint = Blueprint(design, dataset.classes, canvas(dataset, design.imgsz))
    options = trial_speed.tuned_options(epochs, len(set(blueprint.shape)) == 1)
    options |= {"epochs": epochs, "imgsz": design.imgsz, "device": "cpu", "iou": Recipe().nms_iou}
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "design.yaml")
        model.write_text(blueprint.to_yaml())
        weights, _ = stock_training.train(model, data, Path(folder), 1, options)
        padded = YOLO(weights).ckpt["train_metrics"]["metrics/mAP50(B)"]
        map50 = max(padded, stock_training.unpadded_score(weights, dataset, design.imgsz))
    cost = cost_of(blueprint)
    return {"map50": map50, "gflops": cost.gflops, "params": cost.params}


class Recorder(tune.Callback):
    def __init__(self, out: Path, began: float) -> None:
        self._out, self._began = out, began

    def on_trial_result(self, iteration, trials, trial, result, **_) -> None:
        row = {"ended": time.time() - self._began} | {name: result[name] for name in OBJECTIVES}
        with (self._out / "trials.jsonl").open("a") as file:
            print(json.dumps(row | {"choices": trial.config}), file=file)
        print(row, flush=True)

    def on_trial_error(self, iteration, trials, trial, **_) -> None:
        with (self._out / "failures.txt").open("a") as file:
            print(trial.config, trial.get_error(), file=file)
        print(f"A trial of the peer failed, which is unfair to it: see {file.name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--space", default="steel")
    parser.add_argument("--minutes", type=float, required=True, help="of all calls together")
    parser.add_argument("--epochs", type=int, default=28, help="those of the tuned peer")
    given = parser.parse_args()
    out, earlier = given.out.resolve(), finished(given.out)
    dataset, copying = load_dataset(DataOptions(given.data)), time.time()
    shutil.rmtree(out / "data", ignore_errors=True)
    data = write_yolo(dataset, out / "data")
    # Its users have such a folder already.
    began = psutil.Process().create_time() + time.time() - copying
    began -= earlier[-1]["ended"] if earlier else 0
    space = load_space(given.space).sized(top_size(dataset))
    machine = Machine.of("cpu", available_cores(), available_cores())
    searcher = OptunaSearch(
        distributions(space),
        metric=list(OBJECTIVES),
        mode=list(OBJECTIVES.values()),
        study_name="stock",
        storage=optuna.storages.RDBStorage(f"sqlite:///{out / 'study.db'}"),
        seed=len(earlier),  # With one seed, a resumed search would repeat its first draws.
    )
    for module in (stock_training, trial_speed):  # Workers cannot import this folder.
        ray.cloudpickle.register_pickle_by_value(module)
    fixed = {"space": space, "dataset": dataset, "data": data, "epochs": given.epochs}
    with local_ray(machine) as scratch:
        tune.Tuner(
            tune.with_parameters(trial, **fixed),
            tune_config=tune.TuneConfig(
                search_alg=ConcurrencyLimiter(searcher, machine.workers),
                num_samples=-1,
                time_budget_s=60 * given.minutes - (time.time() - began),
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(
                storage_path=str(scratch), verbose=0, callbacks=[Recorder(out, began)]
            ),
        ).fit()


if __name__ == "__main__":
    main()
