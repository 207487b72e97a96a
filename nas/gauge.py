"""Designs against a search's goal: what they cost, and whether they may be trained."""

from collections.abc import Sequence
from functools import partial

from nas.quiet import Quiet
from nas.strategy.extremes import cheapest, smallest
from nas.strategy.goal import MEASURES, Amounts, Goal, Measure, spelled
from nas.strategy.timing import latencies
from nas.strategy.trial import Trial
from nas.workload import Workload
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.space import Space
from trials.latency import untrained_milliseconds

_RECALLED = 8  # Trials of a resumed run that teach the estimate. Each must be counted again.
_MOST_MISJUDGED = 3


class Gauge:
    def __init__(self, goal: Goal, workload: Workload, processor: str, quiet: Quiet) -> None:
        self.goal, self._workload, self._processor = goal, workload, processor
        self._quiet = quiet
        self._measured: dict[Design, float] = {}
        self._estimate = latencies(workload.cost)

    def recall(self, trials: Sequence[Trial]) -> None:
        self._measured |= {trial.design: trial.latency for trial in trials if trial.latency}
        for design in list(self._measured)[-_RECALLED:]:
            self._estimate.learn(design, self._measured[design])

    def amounts(self, design: Design) -> Amounts:
        """The latency is an estimate until it has been measured."""
        cost = self._workload.cost(design)
        latency = self._measured.get(design) or self._estimate.of(design)
        return {"flops": cost.gflops, "params": cost.params, "latency": latency}

    def hopeful_amounts(self, design: Design) -> Amounts:
        """For when the estimate lets nothing pass: only a measurement should rule a design out."""
        amounts = dict(self.amounts(design))
        amounts["latency"] /= 1 if design in self._measured else _MOST_MISJUDGED
        return amounts

    def untimed(self, design: Design) -> bool:
        return self.goal.timed and design not in self._measured

    def latency(self, design: Design) -> float | None:
        """Measured once, and only if the goal needs it."""
        if self.untimed(design):
            blueprint = self._workload.blueprint(design)
            self._measured[design] = untrained_milliseconds(blueprint, self._quiet.timed)
            self._estimate.learn(design, self._measured[design])
        return self._measured.get(design)

    def may_allow(self, design: Design) -> bool:
        """By the estimate, which takes no time."""
        return not self.goal.limits or self._load(design) <= 1

    def allows(self, design: Design) -> bool:
        if not self.goal.limits:
            return True
        loads = self.goal.loads(self.amounts(design))
        if loads.pop("latency", None) and max(loads.values(), default=0) <= 1:
            self.latency(design)
        return self.may_allow(design)

    def require_allowed(self, starts: Sequence[Design], space: Space) -> None:
        for design in starts:
            if design not in space.reference_designs().values() and not self.allows(design):
                raise UserError(
                    f"--start: design {design.id} has {self._excess(design)}, which is over "
                    f"{self._limits}. Leave it out, or shrink it with nas.export --fix."
                )

    def way_in(self, space: Space) -> Design:
        """A design within the limits. If there is none, the error has the least cost."""
        passed = (d for d, ms in self._measured.items() if ms <= (self.goal.max_latency or 0))
        if found := next(filter(self.allows, [smallest(space), *passed]), None):
            return found
        least = {each: cheapest(space, partial(self._amount, each)) for each in self.goal.limits}
        candidates = [*least.values(), cheapest(space, self._load)]
        if found := next(filter(self.allows, candidates), None):
            return found
        amounts = {m: self._amount(m, design) for m, design in least.items()}
        if "latency" in least:
            amounts["latency"] = min(
                self.latency(d) or 0 for d in (least["latency"], smallest(space))
            )
        raise UserError(
            f"no design of {space.name} is within {self._limits}. The least there is "
            f"{spelled(amounts)}{self._on_processor}, at {smallest(space).imgsz} px and width "
            f"{smallest(space).choices['width']:g}. Raise the limit, or make the space smaller."
        )

    def _amount(self, measure: Measure, design: Design) -> float:
        return self.amounts(design)[measure]

    def _load(self, design: Design) -> float:
        return max(self.goal.loads(self.amounts(design)).values())

    def _excess(self, design: Design) -> str:
        amounts = self.amounts(design)
        over = {m: amounts[m] for m, load in self.goal.loads(amounts).items() if load > 1}
        if design not in self._measured:
            over.pop("latency", None)
        return spelled(over) + self._on_processor * ("latency" in over)

    @property
    def _limits(self) -> str:
        return " and ".join(f"{MEASURES[m].option} {v:.10g}" for m, v in self.goal.limits.items())

    @property
    def _on_processor(self) -> str:
        return f" on one thread of {self._processor}" * ("latency" in self.goal.limits)
