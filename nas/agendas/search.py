"""The search: the references, the user's designs, a few plain ones, then proposals."""

import math
import time
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import islice

from nas.agendas.base import Agenda, Bench, Ending
from nas.agendas.reserve import Reserve
from nas.store.ledger import Ledger
from nas.store.tables import write_trials
from nas.strategy.controls import is_plain, plain_ladder
from nas.strategy.front import finalists, front
from nas.strategy.planning import MARGIN, WANTED_DESIGNS
from nas.strategy.proposing import Proposer
from nas.strategy.stopping import should_stop
from nas.strategy.trial import Trial
from search_spaces.design import Design
from trials.records import Update

_MOST_TOO_SLOW = 12  # Proposals in a row whose measured latency was over the limit.
_AMPLE = 2.5  # Times the quickest design's time: enough to leave a choice.
_PLAIN_EVERY = 4  # Of the other designs, until the plain ones are trained.


class SearchAgenda(Agenda):
    def __init__(
        self,
        bench: Bench,
        ledger: Ledger,
        deadline: float,
        reserve: Reserve,
        trials: int | None,
        first: Sequence[Design],
    ) -> None:
        super().__init__(bench, ledger, deadline)
        self._reserve, self._most, self._first = reserve, trials, first
        # Timings vary, so without a deadline they stay out of it, and a seed decides the search.
        effort = self._seconds if deadline < math.inf else bench.workload.effort
        self._proposer, self._hopeful = (
            Proposer(self._space, bench.record.goal, bench.record.seed, amounts, effort)
            for amounts in (bench.gauge.amounts, bench.gauge.hopeful_amounts)
        )
        for design in dict.fromkeys(first):
            if all(each.design != design or each.failure for each in ledger.trials):
                self._queue(design, bench.record.seed, bench.record.plan.epochs)

    def has_work(self) -> bool:
        if not any(trial.state == "WAITING" for trial in self.ledger.trials):
            self.ending = self._full()
        return not self.must_stop() and self.ending is None

    @property
    def outstanding(self) -> float:
        ended = {each.design for each in self.ledger.trials if each.answered}
        return max((self._most or math.inf) - len(ended), 1)

    def stops(self, number: int, update: Update) -> bool:
        trials = self.ledger.trials
        spared = trials[number].design in self._first or is_plain(trials[number].design)
        due = self.bench.record.plan.stops and len(update.curve) == 1 and not update.score
        if not due or spared or number not in self._done:
            return False
        if stopping := should_stop(trials[number], update.curve, trials):
            self._failures = 0
            self._ended(self.ledger.prune(number, update.curve, update.seconds))
        return stopping

    def _next(self) -> Trial | None:
        record, left = self.bench.record, self._longest_trial()
        waiting = [trial for trial in self.ledger.trials if trial.state == "WAITING"]
        for trial in waiting:
            # A run without its references says little, so they start even if time looks short.
            if trial.references or record.grid or self._seconds(trial.design) <= left:
                return trial
        if full := self._full():
            self.ending = Ending.TIME if waiting else full
            return None
        if design := self._plain(left) or self._proposal(left):
            self.ending = None
            return self._queue(design, record.seed, record.plan.epochs)
        hurried = left < _AMPLE * self._seconds(self._quickest)
        self.ending = Ending.LIMITS if record.goal.limits and not hurried else Ending.TIME
        return None

    def _longest_trial(self) -> float:
        """The most predicted seconds that a design may take, if it starts now."""
        if self._deadline == math.inf:
            return math.inf
        return self._reserve.longest_trial(self.ledger.trials, self._deadline) / MARGIN

    def _full(self) -> Ending | None:
        if self._proposer.exhausted(self.ledger.trials):
            return Ending.SPACE
        return Ending.TRIALS if len(self._tried()) >= (self._most or math.inf) else None

    def _plain(self, left: float) -> Design | None:
        others = [trial for trial in self.ledger.trials if not trial.references]
        plain = sum(is_plain(trial.design) for trial in others)
        if _PLAIN_EVERY * plain >= len(others):
            return None
        tried = self._tried()
        untried = (each for each in reversed(self._ladder) if each not in tried)
        timely = (design for design in untried if self._seconds(design) <= left)
        return next(filter(self.bench.gauge.allows, timely), None)

    def _proposal(self, left: float) -> Design | None:
        least = self._seconds(self._quickest)
        if least > left:
            return None
        began = time.monotonic()

        def fits(design: Design, spare: float = 0) -> bool:
            """Proposing and measuring take time too."""
            return self._seconds(design) <= left + spare - (time.monotonic() - began) / MARGIN

        fair = min(max(self._share(), _AMPLE * least), left)
        attempts = dict.fromkeys([(self._proposer, fair), (self._proposer, left)])
        if self.bench.record.goal.max_latency:
            attempts[self._hopeful, left] = None
        for proposer, allowance in attempts:
            proposals = iter(partial(proposer.propose, self.ledger.trials, allowance), None)
            for design in islice(proposals, _MOST_TOO_SLOW):
                if self.bench.interrupted.is_set() or not fits(self._quickest):
                    return None
                if self.bench.gauge.allows(design) and fits(design, self._reserve.timing):
                    return design
        untried = self._quickest not in self._tried()
        return self._quickest if untried and fits(self._quickest) else None

    def _share(self) -> float:
        """A design may take more than its share of what is left, but not starve those owed."""
        trials, workers = self.ledger.trials, self.bench.machine.workers
        if self._most:
            owed = self._most - len(self._tried())
        else:
            owed = WANTED_DESIGNS - sum(not (each.references or each.failure) for each in trials)
        if owed <= 0:
            return math.inf
        left = (self._deadline - self._reserve.expected - time.monotonic()) / MARGIN
        promised = sum(
            (1 - done) * self._seconds(trials[n].design) for n, done in self._done.items()
        )
        return (left * workers - promised) / owed * (1.3 if owed > 2 * workers else 1)

    @cached_property
    def _ladder(self) -> list[Design]:
        return plain_ladder(self._space, self.bench.gauge.may_allow)

    @cached_property
    def _quickest(self) -> Design:
        return self.bench.gauge.way_in(self._space)

    def _tried(self) -> set[Design]:
        return {trial.design for trial in self.ledger.trials}

    def _seconds(self, design: Design) -> float:
        return self.bench.workload.seconds(design, self.bench.record.plan.epochs)

    def _ended(self, trial: Trial) -> None:
        super()._ended(trial)
        trials, folder = self.ledger.trials, self.bench.folder
        # A trial that overruns may not take the confirmation's time, unless it is a reference.
        if not any(each.references and each.state in ("WAITING", "RUNNING") for each in trials):
            self._cut_off = self._reserve.last_moment(trials, self._deadline)
        kept = {each.number for each in finalists(trials)}
        for each in trials:
            if each.score and each.number not in kept and not self.bench.record.grid:
                folder.weights(each).unlink(missing_ok=True)
                folder.detections(each).unlink(missing_ok=True)
        processor = self.bench.record.processor
        write_trials(folder, trials, processor)
        self.bench.progress.show_front(trials, processor, changed=trial in front(trials))
