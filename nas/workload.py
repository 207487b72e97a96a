"""What designs come to on one dataset: their shapes, costs, jobs and training times."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import torch

from nas.machine import Machine
from nas.strategy.front import scored
from nas.strategy.timing import step_times
from nas.strategy.trial import Trial
from search_spaces.blueprint import Blueprint
from search_spaces.cost import Cost, cost_of
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.course import VALIDATIONS
from trials.data.cache import training_images
from trials.data.dataset import Dataset
from trials.data.sizes import canvas
from trials.devices import using_threads
from trials.memory import gpu_bytes
from trials.probing import step_seconds
from trials.recipe import Recipe
from trials.training import Job

_SCORING_PER_STEP = 0.4  # Scoring a batch, against training on one.
_SET_UP_STEPS, _LOADING_STEPS = 10, 3
_MOST_LOADING_SECONDS = 5  # Larger images make a step longer, but not the loading of a model.
_IMAGES_PER_MOSAIC = 4
_PROBE_WEIGHT = 0.2
_CROWDING = 1.15  # A probe has the machine to itself, and a trial does not.


class Workload:
    def __init__(
        self, dataset: Dataset, recipe: Recipe, time_elsewhere: Callable[[Job], float] | None = None
    ) -> None:
        self.dataset, self._recipe, self._time_elsewhere = dataset, recipe, time_elsewhere
        self._most_boxes = _IMAGES_PER_MOSAIC * max(len(i.boxes) for i in dataset.part("train"))
        self._canvas = cache(lambda imgsz: canvas(dataset, imgsz))
        images = len(dataset.part("train"))
        batch = min(recipe.batch, images)
        self.steps_per_epoch = images / batch
        scored_images = VALIDATIONS * len(dataset.part("val"))
        self._other_steps = _SET_UP_STEPS + _SCORING_PER_STEP * scored_images / batch
        self._test_steps = _SCORING_PER_STEP * len(dataset.part("test")) / batch
        self._trained: dict[Design, float] = {}  # Seconds per step.
        self._times = step_times(self.cost, lambda design: batch * self._pixel_share(design))

    def blueprint(self, design: Design) -> Blueprint:
        return Blueprint(design, self.dataset.classes, self._canvas(design.imgsz))

    def cost(self, design: Design) -> Cost:
        return cost_of(self.blueprint(design))

    def gflops(self, design: Design) -> float:
        return self.cost(design).gflops

    def job(self, design: Design, top: int, epochs: int, seed: int) -> Job:
        images = training_images(self.dataset, top)
        return Job(self.blueprint(design), images, self._recipe, epochs, seed)

    def seconds(self, design: Design, epochs: int) -> float:
        return self._step_seconds(design) * self._steps(epochs)

    def effort(self, design: Design) -> float:
        """In proportion to the time that it usually takes, and the same in every run."""
        return self._times.untaught(design)

    def validation_seconds(self, design: Design) -> float:
        return self._step_seconds(design) * self._other_steps / VALIDATIONS

    def gpu_bytes(self, design: Design) -> int:
        return gpu_bytes(self.blueprint(design), self._recipe.batch, self._most_boxes)

    def test_seconds(self, design: Design) -> float:
        step = self._step_seconds(design)
        return step * self._test_steps + min(step * _LOADING_STEPS, _MOST_LOADING_SECONDS)

    def probe(self, design: Design, machine: Machine) -> None:
        job = self.job(design, design.imgsz, epochs=20, seed=0)
        timer = self._time_elsewhere or (lambda job: step_seconds(job, machine.device))
        try:
            with using_threads(machine.threads):
                seconds = timer(job)
        except torch.OutOfMemoryError:
            raise UserError(
                f"A batch of {self._recipe.batch} images at {design.imgsz} px does not fit in the "
                "GPU's memory. Lower --batch or --imgsz."
            ) from None
        finally:
            torch.cuda.empty_cache()
        turns = max(machine.workers / machine.gpus, 1) if machine.gpus else 1  # On one GPU.
        self._times.learn(design, seconds * _CROWDING * turns, _PROBE_WEIGHT)

    def learn_from(self, trials: Sequence[Trial]) -> None:
        for trial in scored(trials):
            self._trained[trial.design] = trial.seconds / self._steps(trial.epochs)
            self._times.learn(trial.design, self._trained[trial.design])

    def _step_seconds(self, design: Design) -> float:
        return self._trained.get(design) or self._times.of(design)

    def _pixel_share(self, design: Design) -> float:
        """Of a schedule's pixels, against those of one that never takes smaller inputs."""
        shape, share = self._canvas(design.imgsz), self._recipe.small_share
        return 1 - share + share * math.prod(self._recipe.small_shape(shape)) / math.prod(shape)

    def _steps(self, epochs: int) -> float:
        return epochs * self.steps_per_epoch + self._other_steps
