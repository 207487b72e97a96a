"""Time a design's training step on this machine."""

import time

import torch

from trials.training import Job, Training

_TIMED_STEPS = 3
_ENOUGH_SECONDS = 0.5


def step_seconds(job: Job, device: torch.device) -> float:
    training = Training(job, device)
    training.advance(0)  # The first step also chooses kernels and allocates.
    times: list[float] = []
    while len(times) < _TIMED_STEPS and sum(times) < _ENOUGH_SECONDS:
        start = time.monotonic()
        training.advance(0)
        times.append(time.monotonic() - start)
    return sum(times) / len(times)
