"""Hand an agenda's trials to Tune, and Tune's results back to it.

The study is the truth, so every call starts a fresh Tuner. Tune's own `OptunaSearch` would leave
failed trials running, and queue the references again on each resume.
"""

import logging
import math
import warnings
from typing import Any

from ray import tune
from ray.tune.search import ConcurrencyLimiter, Searcher

from nas.agendas.base import Agenda
from nas.machine import Machine
from nas.tuning.local_ray import local_ray
from trials.trainable import Order, Trial


def run_trials(agenda: Agenda, machine: Machine) -> None:
    numbers: dict[str, int] = {}  # Of the study's trials, by Tune's ids.
    per_gpu = math.ceil(machine.workers / machine.gpus) if machine.gpus else math.inf
    resources = {"cpu": 1, "gpu": math.floor(100 / per_gpu) / 100}
    with local_ray(machine) as scratch, warnings.catch_warnings(action="ignore"):
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
        tune.Tuner(
            tune.with_resources(Trial, resources),
            tune_config=tune.TuneConfig(
                search_alg=ConcurrencyLimiter(_Searcher(agenda, machine, numbers), machine.workers),
                num_samples=-1,
                reuse_actors=True,  # A new worker would import torch again.
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="search",
                storage_path=str(scratch),
                verbose=0,
                stop=_Stopper(agenda),
                callbacks=[_Listener(agenda, numbers)],
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()


class _Stateless:
    """Tune pickles its helpers for a restore that we never use."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Searcher(_Stateless, Searcher):
    def __init__(self, agenda: Agenda, machine: Machine, numbers: dict[str, int]) -> None:
        super().__init__()
        self._agenda, self._machine, self._numbers = agenda, machine, numbers

    def suggest(self, trial_id: str) -> Any:
        trial = self._agenda.start_next()
        if trial is None:
            return Searcher.FINISHED
        self._numbers[trial_id] = trial.number
        job, outputs = self._agenda.work_for(trial)
        machine, plugin = self._machine, self._agenda.bench.plugin
        return {"order": Order(job, outputs, machine.device.type, machine.threads, plugin)}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """`_Listener` hears of it, and of an error's cause too."""


class _Listener(_Stateless, tune.Callback):
    def __init__(self, agenda: Agenda, numbers: dict[str, int]) -> None:
        self._agenda, self._numbers = agenda, numbers

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        self._agenda.hear(self._numbers[trial.trial_id], result["update"])

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        self._agenda.fail(self._numbers[trial.trial_id], _cause(trial.get_error()))


class _Stopper(_Stateless, tune.Stopper):
    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda

    def __call__(self, trial_id: str, result: Any) -> bool:
        return False

    def stop_all(self) -> bool:
        return self._agenda.must_stop()


def _cause(error: BaseException | None) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    if any("running low on memory" in line for line in lines):
        return "The worker was ended because the machine ran out of memory."
    if error is None or any("died" in line for line in lines):
        return "The worker died: it was killed, crashed or ran out of memory."
    return f"The worker failed: {lines[-1]}"
