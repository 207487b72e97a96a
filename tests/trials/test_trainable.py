from dataclasses import replace

import nas.tuning  # noqa: F401 (the settings with which Ray must be imported)
from search_spaces.blueprint import Blueprint
from search_spaces.design import Design
from trials.course import Outputs
from trials.data.cache import cached, training_images
from trials.recipe import Recipe
from trials.trainable import Order, Posting, Trial
from trials.training import Job


def run(trial, order):
    trial.reset_config({"order": order})
    while not (result := trial.step())["done"]:
        pass
    return result["update"]


def test_a_worker_reports_a_failure_and_then_trains_the_next_design(dataset, tmp_path):
    blueprint = Blueprint(Design.of({"width": 0.125, "imgsz": 32}), dataset.classes, (32, 32))
    job = Job(blueprint, training_images(dataset, 32), Recipe(), 2, 0)
    outputs = Outputs(
        cached(dataset, "val", (32, 32)),
        tmp_path / "weights",
        tmp_path / "found.npz",
        tmp_path / "state",
    )
    trial = Trial.__new__(Trial)
    diverging = replace(job, recipe=Recipe(adam_rate=1e38))
    failed = run(trial, Order(diverging, outputs, Posting("cpu", 1)))
    assert failed.failure.startswith("FloatingPointError: the loss was") and not failed.score
    assert list(tmp_path.iterdir()) == []
    assert run(trial, Order(job, outputs, Posting("cpu", 1))).score is not None
    assert len(list(tmp_path.iterdir())) == 2
