"""What the search and the confirmation do alike."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import Enum
from threading import Event

from nas.durations import format_duration
from nas.gauge import Gauge
from nas.machine import Machine
from nas.quiet import CutShort
from nas.screen.progress import SearchProgress
from nas.store.folders import RunFolder
from nas.store.ledger import Ledger
from nas.store.records import RunRecord
from nas.strategy.stopping import PARTS
from nas.strategy.trial import Trial
from nas.workload import Workload
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.plugin import Plugin
from trials.course import VALIDATIONS, Outputs
from trials.data.cache import cached
from trials.records import Update
from trials.training import Job

_FAILURES_IN_A_ROW = 5
_PATIENCE_SECONDS = 120  # And ten times a validation, in which a worker is silent too.
_SLOWEST_BYTES_PER_SECOND = 10**6


class Ending(Enum):
    TIME = "The search's time is used up."
    TRIALS = "The run has as many designs as --trials asks for."
    SPACE = "The space has no other design."
    LIMITS = "No other design was found within the limits."
    CONFIRMED = "Every seed has been tried."
    INTERRUPTED = "Interrupted. Every finished trial is kept."
    FAILING = "Stopped early, as one trial after another failed."


@dataclass(frozen=True)
class Bench:
    """What one call of the command works with."""

    folder: RunFolder
    record: RunRecord
    workload: Workload
    gauge: Gauge
    machine: Machine
    progress: SearchProgress
    plugin: Plugin | None
    interrupted: Event


class Agenda(ABC):
    def __init__(self, bench: Bench, ledger: Ledger, deadline: float) -> None:
        """At `deadline`, on the monotonic clock, running trials are abandoned."""
        self.bench, self.ledger, self._deadline = bench, ledger, deadline
        self._cut_off = deadline  # An agenda may bring it forward, for the sake of the next.
        self._space = bench.record.sized_space
        self._done: dict[int, float] = {}  # Each running trial's share.
        self._failures = 0
        self._patience: dict[int, float] = {}
        self._lost: set[int] = set()  # Trials that have lost a machine of the cluster.
        self._drained = False
        self.ending: Ending | None = None
        ledger.requeue_running()
        for trial in ledger.trials:
            if trial.state != "WAITING":
                bench.folder.checkpoint(trial).unlink(missing_ok=True)

    @abstractmethod
    def has_work(self) -> bool:
        """Whether starting workers is worth it. If not, `ending` says why."""

    @abstractmethod
    def _next(self) -> Trial | None:
        """A waiting trial. With None, `ending` says why. It is asked again once a trial ends."""

    @property
    def outstanding(self) -> float:
        """At most how many trials are running or still to start."""
        return math.inf

    def start_next(self) -> Trial | None:
        if self.must_stop():
            return None
        lost = (self.ledger.trials[number] for number in self._lost - self._done.keys())
        trial = next((each for each in lost if each.state == "WAITING"), None)
        if trial is None and not self._drained:
            try:
                trial = self._next()
            except CutShort:
                self.must_stop()
        if trial is None:
            self._drained = True
            return None
        self._done[trial.number] = 0
        self.bench.progress.started(trial)
        return self.ledger.start(trial.number)

    def work_for(self, trial: Trial) -> tuple[Job, Outputs]:
        folder, workload = self.bench.folder, self.bench.workload
        outputs = Outputs(
            cached(workload.dataset, "val", trial.shape),
            folder.weights(trial).absolute(),
            folder.detections(trial).absolute(),
            folder.checkpoint(trial).absolute(),
            PARTS if self.bench.record.plan.stops else VALIDATIONS,
        )
        record = self.bench.record
        job = workload.job(trial.design, record.plan.top, trial.epochs, trial.seed)
        fetching = job.images.pixels.nbytes / _SLOWEST_BYTES_PER_SECOND
        self._patience[trial.number] = (
            _PATIENCE_SECONDS
            + 10 * workload.validation_seconds(trial.design)
            + (fetching if self.bench.machine.depot else 0)
        )
        return replace(job, weights=folder.weights_for(record, trial.design)), outputs

    def hear(self, number: int, update: Update) -> None:
        if number not in self._done:
            return
        if update.disk_full:
            raise UserError(
                f"the disk is full ({update.failure}). Free some space, and repeat the command to "
                "resume."
            )
        if update.failure:
            self.fail(number, update.failure, update.seconds)
        elif update.score:
            self._failures = 0
            trial = self.ledger.complete(number, update.score, update.seconds, update.loaded)
            self.bench.workload.learn_from([trial])
            self._ended(trial)
        else:
            self._done[number] = update.done
            self.bench.progress.advanced(number, update)

    def stops(self, number: int, update: Update) -> bool:
        """Whether the trial ends here, unfinished. If so, that has been recorded."""
        return False

    def gives_up_on(self, number: int, silent_seconds: float) -> bool:
        hung = number in self._done and silent_seconds > self._patience[number]
        if hung:
            self.fail(number, f"The worker hung: no progress in {format_duration(silent_seconds)}.")
        return hung

    def lose(self, number: int, cause: str) -> None:
        """Its worker is gone. On a cluster the machine may be at fault, so it tries once more."""
        if number not in self._done or self.bench.interrupted.is_set():
            return
        if not self.bench.machine.depot or number in self._lost:
            self.fail(number, cause)
            return
        self._lost.add(number)
        del self._done[number]
        self.bench.progress.lost(self.ledger.requeue(number))

    def fail(self, number: int, cause: str, seconds: float = 0) -> None:
        self._failures += 1
        self._ended(self.ledger.fail(number, cause, seconds))

    def must_stop(self) -> bool:
        """Whether running trials are to be abandoned too."""
        if self.bench.interrupted.is_set():
            self.ending = Ending.INTERRUPTED
        elif self._failures >= _FAILURES_IN_A_ROW:
            self.ending = Ending.FAILING
        elif time.monotonic() > self._cut_off:
            self.ending = Ending.TIME
        else:
            return False
        return True

    def _queue(self, design: Design, seed: int, epochs: int) -> Trial:
        cost, shape = self.bench.workload.cost(design), self.bench.workload.blueprint(design).shape
        names = tuple(
            name for name, each in self._space.reference_designs().items() if each == design
        )
        trial = Trial(0, design, shape, names, cost.gflops, cost.params, seed, epochs)
        timed = replace(trial, latency=self.bench.gauge.latency(design))
        return self.ledger.queue(self._space, timed)

    def _ended(self, trial: Trial) -> None:
        del self._done[trial.number]
        self._drained = False
        self.bench.folder.checkpoint(trial).unlink(missing_ok=True)
        self.bench.progress.ended(trial)
