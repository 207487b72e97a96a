"""Hand an agenda's trials to Tune, and Tune's results back to it.

The study is the truth, so every call starts a fresh Tuner. Tune's own `OptunaSearch` would leave
failed trials running, and queue the references again on each resume.
"""

import logging
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import ConcurrencyLimiter, Searcher

from nas.agendas.base import Agenda
from nas.machine import Machine
from nas.tuning.local_ray import local_ray
from nas.tuning.scratch import scratch_folder
from search_spaces.errors import UserError
from search_spaces.plugin import Plugin
from trials.trainable import Order, Posting, Trial

_LONGEST_TICK = 5  # A longer gap means that the whole search was paused, and no worker is to blame.
_LONGEST_STANDSTILL = 600


def posting(machine: Machine, plugin: Plugin | None) -> Posting:
    return Posting(machine.worker_device, machine.threads, plugin, machine.depot)


def run_trials(agenda: Agenda, machine: Machine) -> None:
    desk = _Desk(agenda, machine)
    with (
        scratch_folder() if machine.depot else local_ray(machine) as scratch,
        warnings.catch_warnings(action="ignore"),
    ):
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
        tune.Tuner(
            tune.with_resources(Trial, _resources),
            tune_config=tune.TuneConfig(
                search_alg=ConcurrencyLimiter(_Searcher(desk), machine.slots),
                scheduler=_Scheduler(desk),
                num_samples=-1,
                reuse_actors=True,  # A new worker would import torch again.
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=scratch.name,
                storage_path=str(scratch),
                verbose=0,
                stop=_Stopper(desk),
                callbacks=[_Listener(desk)],
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()
    if desk.error:
        raise desk.error


def _resources(config: dict[str, Any]) -> tune.PlacementGroupFactory:
    return tune.PlacementGroupFactory([{"CPU": config["cpus"], "GPU": config["gpus"]}])


class _Desk:
    """What Tune's helpers share. Tune pickles them for a restore that we never use."""

    def __init__(self, agenda: Agenda, machine: Machine) -> None:
        self.agenda, self.machine = agenda, machine
        self.numbers: dict[str, int] = {}  # Of the study's running trials, by Tune's ids.
        self.error: Exception | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {}

    @contextmanager
    def keeping_errors(self) -> Iterator[None]:
        """Tune would turn an error, such as a full disk, into a traceback of its own."""
        try:
            yield
        except Exception as error:
            self.error = self.error or error


class _Searcher(Searcher):
    def __init__(self, desk: _Desk) -> None:
        super().__init__()
        self._desk = desk

    def suggest(self, trial_id: str) -> Any:
        desk, agenda, machine = self._desk, self._desk.agenda, self._desk.machine
        with desk.keeping_errors():
            if not desk.error and (trial := agenda.start_next()):
                order = Order(*agenda.work_for(trial), posting(machine, agenda.bench.plugin))
                desk.numbers[trial_id] = trial.number
                needed = agenda.bench.workload.gpu_bytes(trial.design) if machine.gpus else 0
                return {
                    "order": order,
                    "cpus": machine.threads if machine.depot else 1,
                    "gpus": machine.gpu_share(needed, agenda.outstanding),
                }
        # A running trial may yet change the picks, or come back from a lost machine.
        return None if desk.numbers else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """`_Listener` hears of it, and of an error's cause too."""


class _Scheduler(FIFOScheduler):
    def __init__(self, desk: _Desk) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._desk = desk

    def on_trial_result(self, tune_controller: Any, trial: Any, result: Any) -> str:
        with self._desk.keeping_errors():
            if self._desk.agenda.stops(self._desk.numbers[trial.trial_id], result["update"]):
                return self.STOP
        return self.CONTINUE


class _Listener(tune.Callback):
    def __init__(self, desk: _Desk) -> None:
        self._desk, self._tick = desk, time.monotonic()
        self._silent: dict[Any, float] = {}  # For how long, by Tune's trial.
        self._standstill = 0.0

    def on_trial_start(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        self._silent[trial] = 0

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        self._silent[trial] = 0
        with self._desk.keeping_errors():
            self._desk.agenda.hear(self._desk.numbers[trial.trial_id], result.pop("update"))

    def on_step_end(self, iteration: int, trials: Any, **_: Any) -> None:
        passed, self._tick = time.monotonic() - self._tick, time.monotonic()
        self._standstill = 0 if self._silent else self._standstill + min(passed, _LONGEST_TICK)
        if self._standstill > _LONGEST_STANDSTILL:
            self._desk.error = UserError(
                "no trial could start for 10 minutes: the cluster is busy, or has lost its nodes. "
                "Repeat the command to resume."
            )
        for trial in list(self._silent):
            self._silent[trial] += min(passed, _LONGEST_TICK)
            with self._desk.keeping_errors():
                number = self._desk.numbers[trial.trial_id]
                if self._desk.agenda.gives_up_on(number, self._silent[trial]):
                    ray.kill(trial.temporary_state.ray_actor)

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        with self._desk.keeping_errors():
            self._desk.agenda.lose(self._desk.numbers[trial.trial_id], _cause(trial.get_error()))
        self.on_trial_complete(iteration, trials, trial)

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        self._silent.pop(trial, None)
        self._desk.numbers.pop(trial.trial_id, None)
        for folder in (trial.local_path, trial.storage.trial_working_directory):
            shutil.rmtree(folder, ignore_errors=True)


class _Stopper(tune.Stopper):
    def __init__(self, desk: _Desk) -> None:
        self._desk = desk

    def __call__(self, trial_id: str, result: Any) -> bool:
        return False

    def stop_all(self) -> bool:
        return self._desk.error is not None or self._desk.agenda.must_stop()


def _cause(error: BaseException | None) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    if any("running low on memory" in line for line in lines):
        return "The worker was ended because the machine ran out of memory."
    if error is None or any("died" in line for line in lines):
        return "The worker died: it was killed, crashed or ran out of memory."
    return f"The worker failed: {lines[-1]}"
