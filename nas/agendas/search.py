"""The search: the references, the user's designs, a few plain ones, then proposals."""

import math
import time
from collections.abc import Sequence

from nas.agendas.base import Agenda, Bench, Ending
from nas.store.ledger import Ledger
from nas.store.tables import write_trials
from nas.strategy.controls import is_plain, plain_ladder
from nas.strategy.front import finalists, front
from nas.strategy.planning import WANTED_DESIGNS
from nas.strategy.proposing import Proposer
from nas.strategy.trial import Trial
from search_spaces.design import Design

_MARGIN = 1.1  # On a predicted time: a trial that the deadline cuts off is wasted.
_PLAIN_EVERY = 4  # Of the other designs, until the plain ones are trained.


class SearchAgenda(Agenda):
    def __init__(
        self,
        bench: Bench,
        ledger: Ledger,
        deadline: float,
        reserve: float,
        trials: int | None,
        first: Sequence[Design],
    ) -> None:
        """`reserve` is the time before the deadline in which no new design should still train."""
        super().__init__(bench, ledger, deadline)
        self._reserve, self._most = reserve, trials
        self._proposer = Proposer(self._space, bench.record.seed)
        for design in dict.fromkeys(first):
            if all(each.design != design or each.failure for each in ledger.trials):
                self._queue(design, bench.record.seed, bench.record.plan.epochs)

    def has_work(self) -> bool:
        if not any(trial.state == "WAITING" for trial in self.ledger.trials):
            self.ending = self._full()
        return not self.must_stop() and self.ending is None

    @property
    def outstanding(self) -> float:
        ended = {each.design for each in self.ledger.trials if each.score}
        return max((self._most or math.inf) - len(ended), 1)

    def _next(self) -> Trial | None:
        record = self.bench.record
        left = (self._deadline - self._reserve - time.monotonic()) / _MARGIN
        waiting = [trial for trial in self.ledger.trials if trial.state == "WAITING"]
        for trial in waiting:
            # A run without its references says little, so they start even if time looks short.
            if trial.references or record.grid or self._seconds(trial.design) <= left:
                return trial
        full = self._full()
        self.ending = Ending.TIME if full and waiting else full
        design = None if self.ending else self._plain(left) or self._proposal(left)
        if design is None:
            self.ending = self.ending or Ending.TIME
            return None
        return self._queue(design, record.seed, record.plan.epochs)

    def _full(self) -> Ending | None:
        if self._proposer.exhausted(self.ledger.trials):
            return Ending.SPACE
        return Ending.TRIALS if len(self._tried()) >= (self._most or math.inf) else None

    def _plain(self, left: float) -> Design | None:
        others = [trial for trial in self.ledger.trials if not trial.references]
        if _PLAIN_EVERY * sum(is_plain(trial.design) for trial in others) >= len(others):
            return None
        untried = (
            each for each in reversed(plain_ladder(self._space)) if each not in self._tried()
        )
        return next((design for design in untried if self._seconds(design) <= left), None)

    def _proposal(self, left: float) -> Design | None:
        trials, workers = self.ledger.trials, self.bench.machine.workers
        if self._most:
            owed = self._most - len(self._tried())
        else:
            owed = WANTED_DESIGNS - sum(not (each.references or each.failure) for each in trials)
        promised = sum(
            (1 - done) * self._seconds(trials[n].design) for n, done in self._done.items()
        )
        # A design may take more than its share of what is left, but not starve those still owed.
        share = (left * workers - promised) / max(owed, 1)
        allowance = min(left, share * (1.3 if owed > 2 * workers else 1))
        return self._proposer.propose(trials, self._seconds, allowance, left)

    def _tried(self) -> set[Design]:
        return {trial.design for trial in self.ledger.trials}

    def _seconds(self, design: Design) -> float:
        return self.bench.workload.seconds(design, self.bench.record.plan.epochs)

    def _ended(self, trial: Trial) -> None:
        super()._ended(trial)
        trials, folder = self.ledger.trials, self.bench.folder
        kept = finalists(trials)
        for each in trials:
            if each.score and each not in kept and not self.bench.record.grid:
                folder.weights(each).unlink(missing_ok=True)
                folder.detections(each).unlink(missing_ok=True)
        write_trials(folder, trials)
        self.bench.progress.show_front(trials, changed=trial in front(trials))
