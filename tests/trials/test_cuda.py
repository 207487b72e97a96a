"""What a trial does on a GPU, beside the cases marked `cuda` in `test_training.py`."""

import operator
from dataclasses import replace

import numpy as np
import pytest
import torch

from search_spaces.blueprint import Blueprint
from search_spaces.design import Design
from trials import course
from trials import training as training_module
from trials.course import Course, Outputs
from trials.data.cache import cached, training_images
from trials.lesson import Lesson
from trials.memory import tensor_bytes
from trials.recipe import Recipe
from trials.training import Job, Training

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
CUDA = torch.device("cuda")


@pytest.fixture
def job(dataset):
    choices = {"layer2": "C3k2_DIMB", "layer4": "OD_WT_Fuse", "layer6": "C3k2_ODConv"}
    design = Design.of(choices | {"width": 0.125, "imgsz": 64, "aux_head": True})
    blueprint = Blueprint(design, dataset.classes, (64, 64))
    return Job(blueprint, training_images(dataset, 64), Recipe(), 2, 0)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=no_gpu)])
def test_a_course_goes_on_from_its_checkpoint(job, dataset, device, tmp_path, monkeypatch):
    monkeypatch.setattr(course, "_MOST_SECONDS", 0)
    files = tmp_path / "weights", tmp_path / "found.npz", tmp_path / "checkpoint"
    settings = job, Outputs(cached(dataset, "val", (64, 64)), *files), torch.device(device)
    first = Course(*settings).advance(0)
    resumed = Course(*settings)
    updates = [resumed.advance(0) for _ in range(5)]
    assert [round(6 * each.done) for each in [first, *updates]] == [1, 2, 3, 4, 5, 6]
    assert updates[0].seconds > first.seconds
    assert updates[-1].score and all(file.exists() for file in files)


@no_gpu
def test_a_step_never_waits_for_the_gpu(job):
    training = Training(job, CUDA)
    training.advance(0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = training._take_step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@no_gpu
def test_replayed_steps_train_as_plain_ones_do(job, monkeypatch):
    """Each from the same state: in a few steps, a rounding error grows to 3% of the loss."""
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setattr(training_module, "fast_precision", lambda _: torch.float32)
    boxes = [np.c_[rows, np.full(len(rows), 0.5)].astype(np.float32) for rows in job.images.boxes]
    # Its input size changes, its rate and its mosaics vary, and its teachers are dropped.
    recipe = Recipe(least_small=32, few_epochs=0, many_epochs=1)
    changing = replace(job, recipe=recipe, epochs=4, lesson=Lesson(boxes, 0.5))
    replayed = Training(changing, CUDA)
    monkeypatch.setattr(training_module, "Replay", lambda: operator.call)
    plain = Training(changing, CUDA)

    def weights(training):
        return torch.cat([each.detach().flatten() for each in training.model.parameters()])

    for step in range(12):
        plain.restore(replayed.state())
        before, loss = weights(replayed), replayed.advance(0)
        with monkeypatch.context() as patch:
            patch.setattr("trials.streams._LANES", 1)
            assert loss == pytest.approx(plain.advance(0), rel=1e-3)
        # A layer with no gradient but rounding errors moves at random, so a few may differ.
        moved, apart = (weights(plain) - each for each in (before, weights(replayed)))
        assert (apart.abs() > 0.05 * moved.abs().mean()).float().mean() < 0.05
        for training in (replayed, plain):
            training.note_score(0.6 * (step == 8))


@no_gpu
def test_a_step_fits_its_estimate_and_a_lack_of_memory_can_be_survived(job):
    large = replace(job, blueprint=replace(job.blueprint, shape=(640, 640)), epochs=0.1)
    torch.cuda.reset_peak_memory_stats()
    Training(large, CUDA).advance(0)
    assert torch.cuda.max_memory_allocated() < tensor_bytes(large.blueprint, 16, 12)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2**27 / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(torch.OutOfMemoryError):
            Training(large, CUDA).advance(0)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert Training(job, CUDA).advance(0) > 0
