"""Which costs a search trades accuracy against, and the limits that a design must meet."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from typing import Literal, cast

from search_spaces.choices import unknown
from search_spaces.errors import UserError

Measure = Literal["flops", "params", "latency"]
Amounts = Mapping[Measure, float]  # In GFLOPs, parameters and milliseconds.
_ROUNDING_UP = Context(prec=3, rounding=ROUND_CEILING)


@dataclass(frozen=True)
class Names:
    word: str
    objective: str  # In the study.
    option: str
    form: str


MEASURES: dict[Measure, Names] = {
    "flops": Names("FLOPs", "GFLOPs", "--max-gflops", "{:g} GFLOPs"),
    "params": Names("parameters", "Parameters", "--max-params", "{:,.0f} parameters"),
    "latency": Names("latency", "Latency (ms)", "--max-latency", "{:g} ms"),
}


@dataclass(frozen=True)
class Goal:
    costs: tuple[Measure, ...] = ("flops", "params")
    max_gflops: float | None = None
    max_params: float | None = None
    max_latency: float | None = None

    @classmethod
    def parse(cls, costs: str | None, *limits: float | None) -> Goal:
        names = tuple(dict.fromkeys((costs or "").lower().replace(",", " ").split()))
        for name in names:
            if name not in MEASURES:
                raise UserError(f"--cost: {unknown('cost', name, MEASURES)}")
        goal = cls(cast(tuple[Measure, ...], names) or cls.costs, *limits)
        for measure, limit in goal.limits.items():
            if not 0 < limit < math.inf:
                raise UserError(f"{MEASURES[measure].option} {limit:g}: expected a number above 0.")
        return goal

    @property
    def limits(self) -> dict[Measure, float]:
        given = zip(MEASURES, (self.max_gflops, self.max_params, self.max_latency), strict=True)
        return {measure: limit for measure, limit in given if limit is not None}

    @property
    def timed(self) -> bool:
        """Whether every design's latency is measured before it is trained."""
        return "latency" in (*self.costs, *self.limits)

    def loads(self, amounts: Amounts) -> dict[Measure, float]:
        """The share that each of these takes of its limit."""
        return {m: amounts[m] / limit for m, limit in self.limits.items() if m in amounts}


def spelled(amounts: Amounts) -> str:
    """Rounded up, so that a figure given back as a limit lets its design pass."""
    rounded = {m: _ROUNDING_UP.create_decimal(str(amount)) for m, amount in amounts.items()}
    return " and ".join(
        MEASURES[m].form.format(amounts[m] if m == "params" else float(rounded[m])) for m in amounts
    )
