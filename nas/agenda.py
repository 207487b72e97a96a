"""One call's work on a run: which trial starts next, what to record, and when to stop."""

import math
import time
from collections.abc import Sequence
from enum import Enum

from nas.screen.progress import SearchProgress
from nas.store.folders import RunFolder
from nas.store.ledger import Ledger
from nas.store.records import RunRecord
from nas.store.tables import finalists, write_tables
from nas.strategy.planning import WANTED_DESIGNS, Budget
from nas.strategy.proposing import Proposer
from nas.strategy.trial import Trial
from nas.workload import Workload
from search_spaces.design import Design
from trials.data.cache import cached
from trials.finishing import Finish
from trials.records import Update
from trials.training import Job

_FAILURES_IN_A_ROW = 5
_MARGIN = 1.1  # On a predicted time: a trial that the deadline cuts off is wasted.


class Ending(Enum):
    TIME = "The time is used up."
    TRIALS = "The run has as many designs as --trials asks for."
    SPACE = "The space has no other design."
    INTERRUPTED = "Interrupted. Every finished trial is kept."
    FAILING = "Stopped early, as one trial after another failed."


class Agenda:
    def __init__(
        self,
        folder: RunFolder,
        record: RunRecord,
        ledger: Ledger,
        workload: Workload,
        budget: Budget,
        deadline: float,
        progress: SearchProgress,
    ) -> None:
        self._folder, self._record, self._ledger = folder, record, ledger
        self._workload, self._budget, self._progress = workload, budget, progress
        self._deadline = deadline  # On the monotonic clock.
        self._space = record.space.sized(record.plan.top)
        self._proposer = Proposer(self._space, record.seed)
        self._done: dict[int, float] = {}  # Each running trial's share.
        self._failures = 0
        self.ending: Ending | None = None

    def queue_first(self, starts: Sequence[Design]) -> None:
        """Queue the references and the user's own designs, where they have not been trained."""
        self._ledger.requeue_running()
        references = self._space.reference_designs()
        for design in dict.fromkeys([*references.values(), *starts]):
            if all(each.design != design or each.failure for each in self._ledger.trials):
                self._queue(
                    design, tuple(name for name in references if references[name] == design)
                )

    def has_work(self) -> bool:
        """Whether starting workers is worth it. If not, `ending` says why."""
        if not any(trial.state == "WAITING" for trial in self._ledger.trials):
            self.ending = self._full()
        return not self.must_stop() and self.ending is None

    def start_next(self) -> Trial | None:
        """Mark the next trial as running. With None there will be no more."""
        if self.must_stop():
            return None
        left = (self._deadline - time.monotonic()) / _MARGIN
        waiting = [trial for trial in self._ledger.trials if trial.state == "WAITING"]
        # A search without its references says little, so they start even if time looks short.
        trial = next((t for t in waiting if t.references or self._seconds(t.design) <= left), None)
        if trial is None:
            self.ending = Ending.TIME if waiting else self._full()
            design = None if self.ending else self._propose(left)
            if design is None:
                self.ending = self.ending or Ending.TIME
                return None
            trial = self._queue(design)
        self._done[trial.number] = 0
        self._progress.started(trial)
        return self._ledger.start(trial.number)

    def work_for(self, trial: Trial) -> tuple[Job, Finish]:
        plan, folder = self._record.plan, self._folder
        finish = Finish(
            cached(self._workload.dataset, "val", trial.shape),
            folder.weights(trial.number).absolute(),
            folder.detections(trial.number).absolute(),
        )
        return self._workload.job(trial.design, plan.top, plan.epochs), finish

    def hear(self, number: int, update: Update) -> None:
        if update.failure:
            self.fail(number, update.failure, update.seconds)
        elif update.score:
            self._failures = 0
            trial = self._ledger.complete(number, update.score, update.seconds)
            self._workload.learn_from([trial], self._record.plan.epochs)
            self._ended(trial)
        else:
            self._done[number] = update.done
            self._progress.advanced(number, update)

    def fail(self, number: int, cause: str, seconds: float = 0) -> None:
        if self._ledger.trials[number].state == "RUNNING":
            self._failures += 1
            self._ended(self._ledger.fail(number, cause, seconds))

    def interrupt(self) -> None:
        self.ending = Ending.INTERRUPTED

    def must_stop(self) -> bool:
        """Whether running trials are to be abandoned too."""
        if self.ending is Ending.INTERRUPTED:
            return True
        if self._failures >= _FAILURES_IN_A_ROW:
            self.ending = Ending.FAILING
        elif time.monotonic() > self._deadline:
            self.ending = Ending.TIME
        else:
            return False
        return True

    def _full(self) -> Ending | None:
        if self._proposer.exhausted(self._ledger.trials):
            return Ending.SPACE
        designs = len({trial.design for trial in self._ledger.trials})
        return Ending.TRIALS if designs >= (self._budget.trials or math.inf) else None

    def _propose(self, left: float) -> Design | None:
        trials = self._ledger.trials
        if self._budget.trials:
            owed = self._budget.trials - len({trial.design for trial in trials})
        else:
            owed = WANTED_DESIGNS - sum(not (each.references or each.failure) for each in trials)
        promised = sum(
            (1 - done) * self._seconds(trials[n].design) for n, done in self._done.items()
        )
        # A design may take more than its share of what is left, but not starve those still owed.
        share = (left * self._budget.workers - promised) / max(owed, 1)
        allowance = min(left, share * (1.3 if owed > 2 * self._budget.workers else 1))
        return self._proposer.propose(trials, self._seconds, allowance, left)

    def _seconds(self, design: Design) -> float:
        return self._workload.seconds(design, self._record.plan.epochs)

    def _queue(self, design: Design, references: tuple[str, ...] = ()) -> Trial:
        cost, shape = self._workload.cost(design), self._workload.blueprint(design).shape
        trial = Trial(0, design, shape, references, cost.gflops, cost.params, "WAITING")
        return self._ledger.queue(self._space, trial)

    def _ended(self, trial: Trial) -> None:
        del self._done[trial.number]
        trials = self._ledger.trials
        kept = finalists(trials)
        for each in trials:
            if each.state in ("COMPLETE", "FAIL") and each not in kept:
                self._folder.weights(each.number).unlink(missing_ok=True)
                self._folder.detections(each.number).unlink(missing_ok=True)
        write_tables(self._folder, self._record, trials)
        self._progress.ended(trial, trials)
