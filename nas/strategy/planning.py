"""Fit the epochs and the top input size to a budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from statistics import median

from nas.durations import format_duration
from nas.strategy.extremes import shrinking
from search_spaces.choices import STRIDE, up_to_stride
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.space import Space

WANTED_DESIGNS = 12  # Beside the references. Fewer would hardly be a search.
_PLANNED_DESIGNS, _FEWEST_DESIGNS = 14, 9
_LISTED_COMBINATIONS = 2000
_REFERENCE_SHARE = 0.4
_CONFIRMATION_SHARE = 0.6
_PROPOSED = 0.6  # The sampler favours designs about this far from a random one to the smallest.
_ROUNDS = 5  # Of trials per worker. With fewer, the last round leaves much of the budget unused.
MARGIN = 1.1  # On a predicted time: a training that the deadline cuts off is wasted.
_PICKS_AND_CONTROLS = 6
# On a fast, idle core.
_CONCLUDING_SECONDS = 15  # Starting Ray again, and the statistics.
LATENCY_SECONDS = 5  # Exporting one design, and timing it.
_LEAST_TOP = 128
_MOST_EPOCHS = 150
# Schedules, as (steps, epochs): the larger of the two counts.
FULL = (2400, 12)  # Beyond this, a budget buys more designs.
_WORTH_SMALLER_INPUTS = (1000, 10)
_RANKS_DESIGNS = (250, 6)
_WORTH_STOPPING = (8000, 192)  # Stopping was seen to pay only where it judges after 12 epochs.


@dataclass(frozen=True)
class Confirming:
    seeds: int = 0
    epochs: int | None = None  # If not the search's.
    grid: bool = False
    brief: bool = False  # Only the best design and the baseline.
    test: bool = True


@dataclass(frozen=True)
class Budget:
    seconds: float  # Of the whole command. It may be infinite.
    overhead: float  # The part of it that is not training.
    trials: int | None
    workers: int
    slowness: float = 1  # Of the work that is not training.

    @property
    def timing(self) -> float:
        """The seconds that measuring one design's latency takes."""
        return LATENCY_SECONDS * self.slowness

    @property
    def concluding(self) -> float:
        return _CONCLUDING_SECONDS * self.slowness


@dataclass(frozen=True)
class Plan:
    epochs: int
    top: int  # The largest input size.
    wanted_top: int  # What the data would have called for.
    too_short: bool
    stops: bool = False  # Whether hopeless trials are stopped early.


@dataclass(frozen=True)
class Planner:
    space: Space
    steps_per_epoch: float
    seconds: Callable[[Design, int], float]  # To train a design for some epochs, and score it.
    budget: Budget
    confirming: Confirming
    allowed: Callable[[Design], bool] = lambda _: True  # By the limits.

    def top(self, wanted: int, least: int, epochs: int | None) -> int:
        """The top input size. Below `least` defects vanish, so there it gives up epochs first."""
        if "imgsz" in self.space.options:
            return max(map(int, self.space.options["imgsz"]))
        top = self._fitting_top(wanted, epochs or self._epochs_of(_WORTH_SMALLER_INPUTS))
        if top >= least:
            return top
        return max(top, self._fitting_top(least, epochs or self._epochs_of(_RANKS_DESIGNS)))

    def plan(self, top: int, wanted_top: int, epochs: int | None, full: tuple[int, int]) -> Plan:
        """Raises a `UserError` if even the references cannot be trained."""
        ranks = self._epochs_of(_RANKS_DESIGNS)
        grid = self.confirming.grid
        fewest = 0 if self.space.references else 1
        least = self.duration(top, epochs or 1, fewest, confirmed=grid)
        if least > self.budget.seconds:
            fair = self.duration(top, epochs or ranks, _FEWEST_DESIGNS)
            what = "the grid" if grid else "one design" if fewest else "the references"
            raise UserError(
                f"--time {format_duration(self.budget.seconds)} is too little: training {what} "
                f"for {f'{epochs} epochs' if epochs else 'even one epoch'} at {top} px needs about "
                f"{format_duration(least)} here. --time {format_duration(1.3 * fair)} would do."
            )
        if epochs is None:
            epochs = max(
                self.suggested_epochs(top, full),
                self._affordable(top, _FEWEST_DESIGNS, ranks),
            )
        stops = not grid and epochs >= self._least_to_stop
        return Plan(epochs, top, wanted_top, too_short=epochs < ranks, stops=stops)

    def suggested_epochs(self, top: int, full: tuple[int, int]) -> int:
        designs = max(_PLANNED_DESIGNS, _ROUNDS * self.budget.workers)
        return self._affordable(top, designs, self._epochs_of(full))

    def most_designs(self, top: int) -> float:
        """References included."""
        return min(design_count(self.space.sized(top)), self.budget.trials or math.inf)

    def typical_seconds(self, top: int, epochs: int, shrunk: float = 0) -> float:
        """Of random designs, each shrunk by this share of the way, or until it is allowed."""
        space, random = self.space.sized(top), Random(0)
        versions = (list(shrinking(space, space.sample(random))) for _ in range(7))
        smaller = (each[int(shrunk * len(each)) :] for each in versions)
        designs = (next(filter(self.allowed, each), each[-1]) for each in smaller)
        return median(self.seconds(design, epochs) for design in designs)

    def duration(self, top: int, epochs: int, others: int, confirmed: bool = True) -> float:
        """Of a command that trains the references and this many typical designs."""
        times = [self.seconds(design, epochs) for design in self.unselected(top)]
        others = int(min(others, self.most_designs(top) - len(times)))
        times += [self.typical_seconds(top, epochs, _PROPOSED)] * others
        search = makespan(times, self.budget.workers)
        confirmation = self._confirmation(top, epochs) if confirmed else 0
        if not self.confirming.grid:
            confirmation = min(
                confirmation, search * _CONFIRMATION_SHARE / (1 - _CONFIRMATION_SHARE)
            )
        return self.budget.overhead + search + confirmation

    def reserve(self, plan: Plan) -> float:
        """The time that the confirmation is expected to take. A grid trains all in any case."""
        needed = self._confirmation(plan.top, plan.epochs)
        return needed if self.confirming.grid else min(MARGIN * needed, self.longest_confirmation)

    @property
    def longest_confirmation(self) -> float:
        return _CONFIRMATION_SHARE * self._training_seconds

    def confirmable_seeds(self, plan: Plan) -> int:
        """On how many seeds the reserve holds the main comparison, if `best` is typical."""
        final = self.confirming.epochs or plan.epochs
        typical = self.typical_seconds(plan.top, final)
        baseline = [self.seconds(design, final) for design in self.unselected(plan.top)[:1]]
        spare = self.reserve(plan) - self.budget.concluding

        def fits(seeds: int) -> bool:
            times = [typical] * seeds + baseline * (seeds - (final == plan.epochs))
            return makespan(times, self.budget.workers) <= spare

        return next(filter(fits, range(self.confirming.seeds, 0, -1)), 0)

    def forecast(self, plan: Plan, owed: list[Design], ended: int) -> tuple[int, float]:
        """How many designs this call will train beside those owed, and its duration."""
        times = [self.seconds(design, plan.epochs) for design in owed]
        typical, reserve = (
            self.typical_seconds(plan.top, plan.epochs, _PROPOSED),
            self.reserve(plan),
        )
        affordable = (
            (self._training_seconds - reserve) * self.budget.workers - sum(times)
        ) / typical
        allowed = self.most_designs(plan.top) - ended - len(owed)
        if affordable < allowed:
            return max(int(affordable), 0), self.budget.seconds
        others = max(int(allowed), 0)
        search = makespan(times + [typical] * others, self.budget.workers)
        return others, min(self.budget.overhead + search + reserve, self.budget.seconds)

    def unselected(self, top: int) -> list[Design]:
        """The designs that are trained whatever the search finds."""
        space = self.space.sized(top)
        grid = space.designs() if self.confirming.grid else ()
        return list(dict.fromkeys([*space.reference_designs().values(), *grid]))

    def _confirmation(self, top: int, epochs: int) -> float:
        seeds, final = self.confirming.seeds, self.confirming.epochs or epochs
        if not seeds:
            return 0
        known = [self.seconds(design, final) for design in self.unselected(top)]
        typical = self.typical_seconds(top, final)
        if self.confirming.grid:
            picked, timed = [], len(known)
        elif self.confirming.brief:
            picked, known, timed = [max([typical, *known])], known[:1], 0
        else:
            picked, timed = [typical] * _PICKS_AND_CONTROLS, 0
        times = picked * seeds + known * (seeds - (final == epochs))
        chores = self.budget.concluding + timed * self.budget.timing
        return makespan(times, self.budget.workers) + chores

    @property
    def _least_to_stop(self) -> float:
        return max(_WORTH_STOPPING[0] / self.steps_per_epoch, _WORTH_STOPPING[1])

    @property
    def _training_seconds(self) -> float:
        return self.budget.seconds - self.budget.overhead

    def _fitting_top(self, wanted: int, epochs: int) -> int:
        """The largest size at which the references leave most of the budget to the search."""
        allowed = _REFERENCE_SHARE * max(self._training_seconds, 1) * self.budget.workers
        top = wanted
        while top > _LEAST_TOP and allowed < math.inf:
            needed = sum(self.seconds(design, epochs) for design in self._anchors(top))
            if needed <= allowed:
                break
            guess = up_to_stride(top * math.sqrt(allowed / needed))
            top = max(min(guess, top - STRIDE), _LEAST_TOP)
        return top

    def _anchors(self, top: int) -> set[Design]:
        space = self.space.sized(top)
        return set(space.reference_designs().values()) or {space.nearest({"imgsz": top})}

    def _epochs_of(self, schedule: tuple[int, int]) -> int:
        return min(max(math.ceil(schedule[0] / self.steps_per_epoch), schedule[1]), _MOST_EPOCHS)

    def _affordable(self, top: int, others: int, most: int) -> int:
        others = self.budget.trials or others
        fitting = (
            e for e in range(most, 1, -1) if self.duration(top, e, others) <= self.budget.seconds
        )
        return next(fitting, 1)


def is_small(space: Space) -> bool:
    """Whether its designs can be listed."""
    return space.combinations <= _LISTED_COMBINATIONS


def design_count(space: Space) -> float:
    """Infinite where they are too many to list."""
    return len(set(space.designs())) if is_small(space) else math.inf


def makespan(times: list[float], workers: int) -> float:
    """When the last job ends, if each goes to the first free worker."""
    ends = [0.0] * workers
    for seconds in times:
        ends[ends.index(min(ends))] += seconds
    return max(ends)
