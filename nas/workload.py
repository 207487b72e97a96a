"""What designs come to on one dataset: their shapes, costs, jobs and training times."""

from collections.abc import Sequence
from functools import cache

import torch

from nas.machine import Machine
from nas.strategy.front import scored
from nas.strategy.timing import StepTimes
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
from trials.probing import step_seconds
from trials.recipe import Recipe
from trials.training import Job

_SCORING_PER_STEP = 0.4  # Scoring a batch, against training on one.
_SET_UP_STEPS = 10


class Workload:
    def __init__(self, dataset: Dataset, recipe: Recipe) -> None:
        self.dataset, self._recipe = dataset, recipe
        self._canvas = cache(lambda imgsz: canvas(dataset, imgsz))
        images = len(dataset.part("train"))
        batch = min(recipe.batch, images)
        self.steps_per_epoch = images / batch
        scored_images = VALIDATIONS * len(dataset.part("val"))
        self._other_steps = _SET_UP_STEPS + _SCORING_PER_STEP * scored_images / batch
        self._test_steps = _SET_UP_STEPS + _SCORING_PER_STEP * len(dataset.part("test")) / batch
        self._times = StepTimes(self.cost, batch)

    def blueprint(self, design: Design) -> Blueprint:
        return Blueprint(design, self.dataset.classes, self._canvas(design.imgsz))

    def cost(self, design: Design) -> Cost:
        return cost_of(self.blueprint(design))

    def job(self, design: Design, top: int, epochs: int, seed: int) -> Job:
        images = training_images(self.dataset, top)
        return Job(self.blueprint(design), images, self._recipe, epochs, seed)

    def seconds(self, design: Design, epochs: int) -> float:
        return self._times.seconds(design) * self._steps(epochs)

    def test_seconds(self, design: Design) -> float:
        return self._times.seconds(design) * self._test_steps

    def probe(self, design: Design, machine: Machine) -> None:
        try:
            with using_threads(machine.threads):
                seconds = step_seconds(
                    self.job(design, design.imgsz, epochs=10, seed=0), machine.device
                )
        except torch.OutOfMemoryError:
            raise UserError(
                f"A batch of {self._recipe.batch} images at {design.imgsz} px does not fit in the "
                "GPU's memory. Lower --batch or --imgsz."
            ) from None
        finally:
            torch.cuda.empty_cache()
        self._times.probed(design, seconds)

    def learn_from(self, trials: Sequence[Trial]) -> None:
        for trial in scored(trials):
            self._times.trained(trial.design, trial.seconds / self._steps(trial.epochs))

    def _steps(self, epochs: int) -> float:
        return epochs * self.steps_per_epoch + self._other_steps
