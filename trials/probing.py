"""Time a design's training step on this machine."""

import time

import torch

from trials.training import Job, Training

_TIMED_STEPS = 3
_ENOUGH_SECONDS = 0.5


def step_seconds(job: Job, device: torch.device) -> float:
    """The mean over a schedule, whose first part may take smaller inputs."""
    training, share = Training(job, device), job.recipe.small_share
    small = _timed(training)
    if job.recipe.small_shape(job.blueprint.shape) == job.blueprint.shape:
        return small
    training.step = job.recipe.small_steps(training.steps)
    return share * small + (1 - share) * _timed(training)


def _timed(training: Training) -> float:
    training.advance(0)  # The first step also chooses kernels and allocates.
    times: list[float] = []
    while len(times) < _TIMED_STEPS and sum(times) < _ENOUGH_SECONDS and not training.done:
        start = time.monotonic()
        training.advance(0)
        times.append(time.monotonic() - start)
    return sum(times) / len(times)
