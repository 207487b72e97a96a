"""A search space as a grid. A point is a row of codes: one index per parameter."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

type Codes = NDArray[np.int64]
type Floats = NDArray[np.float64]
Params = Mapping[str, Any]

ABSENT = -1  # The trial had no use for the parameter.
FOREIGN = -2  # Its value is not on the grid.
_MOST_LEVELS = 1025
_WAVES = np.arange(1, 6)
_MOST_NEIGHBOURS = 8  # Per axis.


class Axis:
    """Each level has features of two kinds, with mean 0 and a mean squared length of 1 or 0."""

    def __init__(self, distribution: BaseDistribution) -> None:
        self.categorical = isinstance(distribution, CategoricalDistribution)
        self._distribution, self.levels = distribution, _levels(distribution)
        count = len(self.levels)
        numbers = all(isinstance(v, Real) and not isinstance(v, bool) for v in self.levels)
        ranks = np.argsort(np.argsort(self.levels)) if numbers else np.zeros(count)
        places = ranks[:, None] / max(count - 1, 1)
        self.trend = _as_features(places)
        self.shape = _as_features(
            np.eye(count) if self.categorical else np.cos(np.pi * places * _WAVES) / _WAVES
        )

    def code(self, value: Any) -> int:
        if not self.categorical:
            return int(np.abs(np.array(self.levels) - value).argmin())
        try:
            return int(self._distribution.to_internal_repr(value))
        except ValueError:
            return FOREIGN


class Grid:
    def __init__(self, space: Mapping[str, BaseDistribution]) -> None:
        self.space = dict(space)
        self.axes = {name: Axis(each) for name, each in space.items()}
        self.sizes = [len(axis.levels) for axis in self.axes.values()]
        self.size = math.prod(self.sizes)

    def encode(self, points: Sequence[Params]) -> Codes:
        rows = [
            [
                axis.code(point[name]) if name in point else ABSENT
                for name, axis in self.axes.items()
            ]
            for point in points
        ]
        return np.array(rows, np.int64).reshape(len(points), len(self.axes))

    def decode(self, codes: Sequence[int]) -> dict[str, Any]:
        pairs = zip(self.axes.items(), codes, strict=True)
        return {name: axis.levels[code] for (name, axis), code in pairs}

    def shapes(self, codes: Codes) -> list[Floats]:
        return [axis.shape[c] for axis, c in zip(self.axes.values(), codes.T, strict=True)]

    def trends(self, codes: Codes) -> list[Floats]:
        return [axis.trend[c] for axis, c in zip(self.axes.values(), codes.T, strict=True)]

    @cached_property
    def alike(self) -> list[list[int]]:
        """Groups of axes that offer the same options, such as the layers of a network."""
        groups: dict[str, list[int]] = {}
        for index, axis in enumerate(self.axes.values()):
            if axis.categorical:
                groups.setdefault(repr(axis.levels), []).append(index)
        return [group for group in groups.values() if len(group) > 1]

    def everything(self) -> Codes:
        return np.indices(self.sizes, np.int64).reshape(len(self.sizes), -1).T

    def draw(self, count: int, random: np.random.Generator) -> Codes:
        return random.integers(self.sizes, size=(count, len(self.sizes)))

    def neighbours(self, codes: Codes, random: np.random.Generator) -> Codes:
        """Points that differ from one of these in one parameter."""
        changed = []
        for index, size in enumerate(self.sizes):
            reach = np.geomspace(1, size, 4 * _MOST_NEIGHBOURS).astype(int)
            far = random.choice(np.r_[reach, -reach], _MOST_NEIGHBOURS)
            for step in range(1, size) if size <= _MOST_NEIGHBOURS else far:
                changed.append(codes.copy())
                changed[-1][:, index] = (codes[:, index] + step) % size
        return np.concatenate([codes, *changed])


def repeats(candidates: Codes, tried: Codes) -> NDArray[np.bool_]:
    """A trial that agrees with another on all of that one's parameters would run as it did."""
    same = np.ones((len(candidates), len(tried)), bool)
    for ours, theirs in zip(candidates.T.astype(np.int16), tried.T.astype(np.int16), strict=True):
        same &= (ours[:, None] == theirs) | (theirs == ABSENT)
    return np.asarray(same.any(axis=1))


def _levels(distribution: BaseDistribution) -> list[Any]:
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    assert isinstance(distribution, IntDistribution | FloatDistribution)
    low, high, step = distribution.low, distribution.high, distribution.step
    spaced: Any = np.geomspace if distribution.log else np.linspace
    values = spaced(low, high, _MOST_LEVELS)
    if step:
        values = low + step * np.round((values - low) / step)
    return [distribution.to_external_repr(v) for v in np.unique(values.clip(low, high)).tolist()]


def _as_features(values: Floats) -> Floats:
    """With two rows of zeros at the end, which the negative codes pick."""
    centred = values - values.mean(axis=0)
    length = np.sqrt((centred**2).sum(axis=1).mean())
    return np.pad(centred / (length or 1), ((0, 2), (0, 0)))
