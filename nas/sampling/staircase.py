"""A front as a staircase over the costs: the best score within each budget."""

import numpy as np

from nas.sampling.grid import Floats


class Staircase:
    """The space below `worst` costs, cut into boxes that each have one best score."""

    def __init__(self, scores: Floats, costs: Floats, floor: float, worst: Floats) -> None:
        lows, highs = np.full((1, len(worst)), -np.inf), worst[None].copy()  # Still uncovered.
        covered, levels, self.leaders = [], [], []
        for index in np.argsort(-scores, kind="stable"):
            cost = costs[index]
            hit = (highs > cost).all(axis=1)
            if not hit.any():
                continue
            low, high, left = lows[hit], highs[hit], [(lows[~hit], highs[~hit])]
            for axis, edge in enumerate(cost):
                cheaper = low[:, axis] < edge
                left.append((low[cheaper], high[cheaper]))
                left[-1][1][:, axis] = edge
                low[cheaper, axis] = edge
            covered.append((low, high))
            levels.append(max(scores[index], floor))
            self.leaders.append(int(index))
            lows, highs = map(np.concatenate, zip(*left, strict=True))
        covered.append((lows, highs))
        self.levels = np.array([*levels, floor])
        self._lows, self._highs = map(np.concatenate, zip(*covered, strict=True))
        self._level_of = np.eye(len(covered)).repeat([len(low) for low, _ in covered], axis=0)

    def areas(self, costs: Floats) -> Floats:
        """(points, levels): how much of each level lies at costs that a point would meet."""
        volumes = np.ones((len(costs), len(self._lows)))
        for cost, low, high in zip(costs.T, self._lows.T, self._highs.T, strict=True):
            volumes *= (high - np.maximum(low, cost[:, None])).clip(0)
        return volumes @ self._level_of
