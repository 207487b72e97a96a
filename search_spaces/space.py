"""A search space: the options for each choice, and the reference designs among them."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from search_spaces.choices import STOCK, STRIDE, Value, up_to_stride
from search_spaces.design import Design

TIE = "+"


@dataclass(frozen=True)
class Space:
    name: str
    # A key is one choice, or several joined by TIE that move together. Others stay stock.
    options: dict[str, tuple[Value, ...]]
    # Each reference as its changes from stock YOLO11n.
    references: dict[str, dict[str, Value]]
    # With no `imgsz` among the options: search from half the top size up, or stay at the top.
    searches_size: bool = False

    def pinned(self, pins: Mapping[str, Value]) -> Space:
        """The part of the space in which these choices are fixed, for the references too."""
        options = {}
        for key, values in self.options.items():
            if free := [choice for choice in key.split(TIE) if choice not in pins]:
                options[TIE.join(free)] = values
        options |= {choice: (value,) for choice, value in pins.items()}
        references = {name: {**changes, **pins} for name, changes in self.references.items()}
        return replace(self, options=options, references=references)

    def sized(self, top: int) -> Space:
        """The space with its input sizes settled. References take the largest."""
        least = up_to_stride(top / 2) if self.searches_size else top
        sizes = self.options.get("imgsz", tuple(range(least, top + 1, STRIDE)))
        largest: dict[str, Value] = {"imgsz": max(map(int, sizes))}
        references = {name: largest | changes for name, changes in self.references.items()}
        return replace(self, options={**self.options, "imgsz": sizes}, references=references)

    def reference_designs(self) -> dict[str, Design]:
        return {name: self.nearest(changes) for name, changes in self.references.items()}

    def nearest(self, changes: Mapping[str, Value]) -> Design:
        """Stock YOLO11n with these changes, and with whatever the space has fixed."""
        fixed = {key: values[0] for key, values in self.options.items() if len(values) == 1}
        return self.design(fixed | dict(changes))

    def design(self, point: Mapping[str, Value]) -> Design:
        """The design for a value per key."""
        return Design.of({name: value for key, value in point.items() for name in key.split(TIE)})

    def point(self, design: Design) -> dict[str, Value]:
        """The value of each key that affects `design`."""
        choices = design.choices
        return {
            key: choices[name] for key in self.options for name in key.split(TIE) if name in choices
        }

    def outside(self, design: Design) -> list[str]:
        """The choices whose value in `design` this space does not offer."""
        offered: dict[str, Sequence[Value]] = {name: [value] for name, value in STOCK.items()}
        point = self.point(design)
        for key, values in self.options.items():
            for name in key.split(TIE):
                offered[name] = [value for value in values if value == point.get(key)]
        return [name for name, value in design.items if value not in offered[name]]

    def sample(self, random: Random) -> Design:
        return self.design({key: random.choice(values) for key, values in self.options.items()})

    @property
    def combinations(self) -> int:
        """No fewer than the designs: combinations that differ only in idle choices are one."""
        return math.prod(map(len, self.options.values()))

    def designs(self) -> Iterator[Design]:
        """Every combination's design, repeats included."""
        for values in itertools.product(*self.options.values()):
            yield self.design(dict(zip(self.options, values, strict=True)))
