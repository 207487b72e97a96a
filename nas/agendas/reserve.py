"""How a call's time is divided between the search and the confirmation of its picks."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from nas.confirmation.choosing import fitted, full_lineup
from nas.confirmation.lineup import Lineup
from nas.gauge import Gauge
from nas.quiet import CutShort
from nas.store.records import RunRecord
from nas.strategy.front import picks
from nas.strategy.planning import MARGIN, Planner, makespan
from nas.strategy.trial import Trial
from nas.workload import Workload
from search_spaces.design import Design

_LAST_MARGIN = 1.04  # Less than the search left, so that what it left time for still fits.
_CHANGE_OVER_SECONDS = 1
_STOPPING_SECONDS = 6  # A worker ends its step, and then Ray stops.


class Reserve:
    def __init__(
        self,
        record: RunRecord,
        workload: Workload,
        gauge: Gauge,
        planner: Planner,
        repeats: list[Trial],
    ) -> None:
        self._record, self._workload, self._gauge = record, workload, gauge
        self._repeats, self._confirming = repeats, planner.confirming
        self.expected = planner.reserve(record.plan)  # Before the picks are known.
        self._longest, self._budget = planner.longest_confirmation, planner.budget

    def longest_trial(self, trials: list[Trial], deadline: float) -> float:
        """The seconds that a new trial may take, and leave time to confirm today's picks, or it."""
        confirming = self._confirming
        deadline -= self.timing
        if not confirming.seeds or confirming.grid:
            return deadline - self.expected - time.monotonic()
        if not picks(trials):  # Every reference may be over a limit, and a pick comes first.
            return (deadline - time.monotonic()) / 2
        lineup = self._reserved(trials)
        needed = MARGIN * self._seconds(lineup, trials) if lineup else 0
        epochs = self._record.plan.epochs
        seeds = len(lineup.contenders[0].seeds) if lineup else 0
        repeated = math.ceil(seeds / self._budget.workers) * (confirming.epochs or epochs) / epochs
        left = deadline - time.monotonic()
        return min(left - needed, (left - self._budget.concluding * bool(lineup)) / (1 + repeated))

    def last_moment(self, trials: list[Trial], deadline: float) -> float:
        """When the search must stop, to confirm the reserved lineup or else its main pair once."""
        confirming = self._confirming
        if not confirming.seeds or confirming.grid or deadline == math.inf or not picks(trials):
            return deadline
        if not (lineup := self._reserved(trials)):
            return deadline
        stopping = _STOPPING_SECONDS * self._budget.slowness
        for each in (lineup, lineup.only(lineup.main_pair, 1)):
            needed = self._seconds(each, trials)
            moment = deadline - max(MARGIN * needed, _LAST_MARGIN * needed + stopping)
            if needed and moment > time.monotonic():
                return moment
        return deadline

    @property
    def timing(self) -> float:
        """The seconds that it takes to measure a new design, if the goal needs that."""
        return self._budget.timing * self._record.goal.timed

    def lineup(self, trials: list[Trial], deadline: float) -> Lineup | None:
        """The largest lineup that fits the time left. A grid is never cut."""
        gauge = self._gauge
        if self._confirming.grid:
            return self._wanted(trials, gauge.may_allow)

        def allowed(design: Design) -> bool:
            """A control that there is no time to measure will not be trained either."""
            with suppress(CutShort):
                if time.monotonic() + self._budget.concluding <= deadline:
                    return gauge.allows(design)
            return gauge.may_allow(design)

        return fitted(
            self._wanted(trials, allowed),
            lambda each: (
                _LAST_MARGIN * self._seconds(each, trials) <= max(deadline - time.monotonic(), 0)
            ),
            len({trial.design for trial in trials}),
        )

    def rest(self, trials: list[Trial], deadline: float) -> tuple[int, float]:
        """The seeds and the seconds of a confirmation that starts now."""
        if not (lineup := self.lineup(trials, deadline)):
            return 0, 0
        return len(lineup.contenders[0].seeds), self._seconds(lineup, trials)

    def _reserved(self, trials: list[Trial]) -> Lineup | None:
        """The lineup that the search leaves time for."""
        wanted, most = self._wanted(trials, self._gauge.may_allow), self._longest / MARGIN
        return fitted(wanted, lambda each: self._seconds(each, trials) <= most, len(trials))

    def _wanted(self, trials: list[Trial], allowed: Callable[[Design], bool]) -> Lineup:
        space, gflops = self._record.sized_space, self._workload.gflops
        return full_lineup(space, trials, self._confirming, gflops, allowed)

    def _seconds(self, lineup: Lineup, trials: list[Trial]) -> float:
        missing = [contender.design for contender, _ in lineup.missing(trials + self._repeats)]
        if not missing:
            return 0
        between = _CHANGE_OVER_SECONDS * self._budget.slowness
        times = [self._workload.seconds(design, lineup.epochs) + between for design in missing]
        timing = sum(map(self._gauge.untimed, set(missing))) * self._budget.timing
        chores = self._budget.concluding + timing + testing_seconds(self._workload, lineup)
        return makespan(times, self._budget.workers) + chores


def testing_seconds(workload: Workload, lineup: Lineup) -> float:
    return sum(len(c.seeds) * workload.test_seconds(c.design) for c in lineup.contenders)
