"""What a trial does on a GPU, beside the cases marked `cuda` in `test_training.py`."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from search_spaces.blueprint import Blueprint
from search_spaces.design import Design
from trials import course
from trials.augment import Augmenter
from trials.course import Course, Outputs
from trials.data.cache import cached, training_images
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
def test_our_part_of_a_step_never_waits_for_the_host(job):
    training, augmenter = Training(job, CUDA), Augmenter(job.images, job.recipe, 1, CUDA)
    training.advance(0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        batch = augmenter.batch(np.arange(16), (64, 64), 1, np.random.default_rng(0))
        training.model(batch.images)["scores"].sum().backward()
        training.optimiser.step(1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(parameter.isfinite().all() for parameter in training.model.parameters())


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
