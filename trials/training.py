"""The one training loop."""

import math
import operator
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from ultralytics.nn.modules import C3, Bottleneck

from search_spaces.blocks import SearchDetect
from search_spaces.blocks.layers import with_dense_gradient
from search_spaces.blueprint import Blueprint
from trials.augment import Augmenter
from trials.data.cache import CachedImages
from trials.devices import fast_precision
from trials.lesson import Lesson
from trials.loss import StepLoss
from trials.memory import keep_freed_memory
from trials.optimiser import Optimiser
from trials.recipe import Recipe
from trials.replay import Replay
from trials.starts import StartingWeights
from trials.transfer import load_into


@dataclass(frozen=True)
class Job:
    """All that decides a trained model."""

    blueprint: Blueprint
    images: CachedImages
    recipe: Recipe
    epochs: float
    seed: int
    weights: StartingWeights | None = None
    lesson: Lesson | None = None


class Training:
    """A schedule that its caller advances a little at a time, to report on it or to stop it."""

    def __init__(self, job: Job, device: torch.device) -> None:
        self.job, self.device = job, device
        self.step, self.steps = 0, job.recipe.steps(job.epochs, len(job.images))
        self.precision = fast_precision(device)
        torch.set_flush_denormal(True)  # Dying weights would slow the CPU down many times over.
        keep_freed_memory()
        with _seeded(device, job.seed):
            self.model: Any = job.blueprint.build()
            _start_head_near_the_data(self.model, job)
            self.loaded = load_into(self.model, job.blueprint, job.weights) if job.weights else None
        for module in self.model.to(device).modules():
            if isinstance(module, nn.Conv2d):
                module.weight.data = module.weight.data.contiguous(
                    memory_format=torch.channels_last
                )
            elif isinstance(module, nn.BatchNorm2d):
                module.momentum = job.recipe.norm_momentum
            elif isinstance(module, Bottleneck | C3 | nn.Upsample):
                module.register_forward_hook(lambda _, __, output: with_dense_gradient(output))
        self._augmenter = Augmenter(job.images, job.recipe, job.recipe.hardness(job.epochs), device)
        self._lesson, self._loss = job.lesson, StepLoss(self.model, dense=device.type == "cuda")
        # A user's block may decide things in Python, which a replay would leave as they first were.
        replayable = device.type == "cuda" and not job.blueprint.design.has_own_block
        self._run: Callable[..., Tensor] = Replay() if replayable else operator.call
        self.optimiser = Optimiser(self.model, job.recipe, self.precision)
        # Epochs run on into each other, so that every batch is full.
        random = np.random.default_rng(job.seed)
        order = np.concatenate(
            [random.permutation(len(job.images)) for _ in range(int(job.epochs) + 2)]
        )
        batch = min(job.recipe.batch, len(job.images))
        self._batches = order[: self.steps * batch].reshape(self.steps, batch)

    @property
    def done(self) -> bool:
        return self.step == self.steps

    def advance(self, seconds: float, until: int | None = None) -> float:
        """Take at least one step, then more for about this long. Returns their mean loss."""
        end = time.monotonic() + seconds
        self.model.train()
        losses = [self._take_step()]
        while self.step < (until or self.steps) and time.monotonic() < end:
            losses.append(self._take_step())
        loss = torch.stack(losses).mean().item()
        if not math.isfinite(loss):
            raise FloatingPointError(f"the loss was {loss} by step {self.step} of {self.steps}")
        return loss

    def note_score(self, map50: float) -> None:
        """Teachers that it has overtaken on validation data would only hold it back."""
        if self._lesson and map50 >= self._lesson.map50:
            self._lesson = None

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to go on as if nothing had happened."""
        return {
            "step": torch.tensor(self.step),
            **self.model.state_dict(),
            **self.optimiser.state(),
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        self.step = int(state["step"])
        for name, tensor in self.state().items():
            tensor.copy_(state[name])

    def _take_step(self) -> Tensor:
        job, indices = self.job, self._batches[self.step]
        random = np.random.default_rng([job.seed, self.step])
        shape = job.blueprint.shape
        strength = job.recipe.strength(self.step, self.steps, job.epochs)
        if self.step < job.recipe.small_steps(self.steps):
            shape = job.recipe.small_shape(shape)
        lesson = self._lesson.boxes if self._lesson else None
        batch = self._augmenter.batch(indices, shape, strength, random, lesson)
        rate = torch.full((), job.recipe.rate_factor(self.step, self.steps), device=self.device)
        with _seeded(self.device, int(random.integers(2**62))):  # For dropout.
            loss = self._run(self._learn, batch.images, rate, *batch.truths)
        self.step += 1
        return loss

    def _learn(self, images: Tensor, rate: Tensor, *truths: Tensor) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, self.precision == torch.bfloat16):
            outputs = self.model(images)
        loss, *taught = self._loss(outputs, truths)
        loss = loss.lerp(taught[0], self.job.recipe.taught) if taught else loss
        loss.backward()
        self.optimiser.step(rate)
        return loss.detach()


@contextmanager
def _seeded(device: torch.device, seed: int) -> Iterator[None]:
    """The caller's random numbers go on as if none had been drawn."""
    gpus = [torch.empty(0, device=device).device.index] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield


@torch.no_grad()
def _start_head_near_the_data(model: Any, job: Job) -> None:
    """Stock biases assume 640 px and boxes 15 cells wide: a short schedule never recovers."""
    head, boxes = model.model[-1], np.concatenate(job.images.boxes)
    scale = max(job.blueprint.shape) / max(job.images.pixels.shape[1:3])
    half_side = scale * float(np.median(boxes[:, 3:] - boxes[:, 1:3])) / 2
    for stride, box_tower, class_tower in zip(
        head.stride.tolist(), head.cv2, head.cv3, strict=True
    ):
        cells = math.prod(job.blueprint.shape) / stride**2
        class_tower[-1].bias.fill_(
            math.log(min(len(boxes) / len(job.images) / cells, 0.5) / head.nc)
        )
        reach = max(half_side / stride, 0.5)  # The mean of a geometric distribution over the bins.
        slope = math.log(reach / (1 + reach))
        box_tower[-1].bias.copy_((slope * torch.arange(head.reg_max)).repeat(4))
    if isinstance(head, SearchDetect):
        head.copy_biases_to_aux()
