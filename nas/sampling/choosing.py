"""Find the untried point with the most expected hypervolume gain per unit of effort."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nas.sampling.accuracy import AccuracyModel
from nas.sampling.grid import Codes, Floats, Grid, repeats
from nas.sampling.history import History
from nas.sampling.quotes import Prices, guess
from nas.sampling.staircase import Staircase

_FEWEST_SCORES = 3  # Until then, points are drawn at random.
_DRAWN, _LISTED = 600, 4096  # A grid this small is searched whole.
_CLIMBS, _CLIMBERS, _KEPT = 3, 10, 100
_MOST_LEADERS = 24
# The hypervolume reaches this share of each cost's range beyond the dearest point. With less, a
# gain in the best score would count for almost nothing.
_MARGIN = 0.25
# For every third proposal, only scores within this share of the best count. Hypervolume alone
# would spend a search on the cheapest designs, though users ship from the top of the front.
# With this margin, the cheapest point's gain counts 1.5 times the dearest's per cost, not 5 times.
_TURNS, _NEAR_BEST, _TOP_MARGIN = 3, 0.01, 2
_WIDENING = 1.5  # Of the model's doubt. One best fit is too sure of itself.
_OVERLOAD = 1e4  # Per unit of log load. It outweighs any worth, and leads back within the limits.
_KNOWN_COSTS = 8  # Before the first guess.
_SECOND_TRIES, _MOST_FRUITLESS_QUOTES = 4, 24
_MOST_ASKED = 120  # The latest. Each is quoted again for every proposal.

type _Worth = Callable[[Codes, Prices], Floats]


class Choice:
    def __init__(
        self, grid: Grid, history: History, random: np.random.Generator, among: Codes | None
    ) -> None:
        self._grid, self._history, self._random = grid, history, random
        self._whole = among is not None or grid.size <= _LISTED
        if among is None:
            among = grid.everything() if self._whole else grid.draw(_DRAWN, random)
        self._start = self._untried(among)
        self._model = None
        if len(history.costs) >= _FEWEST_SCORES:
            self._model = AccuracyModel(
                grid, history.scored, history.scores, history.doubts, history.pending
            )

    def best(self, prices: Callable[[Codes], Prices]) -> Codes | None:
        """Where a quote takes no time, every candidate has one."""
        if not len(self._start):
            return None
        ranked = self._climb(prices, *self._worth(prices))
        return ranked[0] if prices(ranked[:1]).log_load[0] <= 0 else None

    def best_of_few(
        self, prices: Callable[[Codes], Prices], asked: list[list[int]], quotes: int
    ) -> Codes | None:
        """Rank by a guess at the prices, and choose among the points that were `asked` about."""
        if not len(self._start):
            return None
        if not asked:
            lacking = max(_KNOWN_COSTS - len(self._history.costs), 1)
            asked += self._random.permutation(self._start)[:lacking].tolist()
            quotes = max(quotes - 1, 1)
        del asked[:-_MOST_ASKED]
        guessed = self._guess(prices, np.array(asked))
        worth, leaders = self._worth(guessed)
        ranked = self._climb(guessed, worth, leaders, np.array(asked))
        satisfied = False  # Or it would settle for what an earlier proposal passed over.
        for count in range(1, quotes + _MOST_FRUITLESS_QUOTES):
            fresh = next((point for point in ranked.tolist() if point not in asked), None)
            asked += [fresh] if fresh else []
            known = self._untried(np.array(asked))
            known = known[prices(known).log_load <= 0]
            weary = count >= quotes + _SECOND_TRIES
            satisfied = satisfied or weary or fresh is None or fresh in known.tolist()
            if len(known) and count >= quotes and satisfied:
                return np.asarray(known[worth(known, prices(known)).argmax()])
            if count >= quotes:  # The guess took the limits too lightly.
                guessed = self._guess(prices, np.array(asked))
                ranked = self._climb(
                    guessed, _lightness if weary else worth, leaders, np.array(asked)
                )
        return None

    def _guess(self, prices: Callable[[Codes], Prices], asked: Codes) -> Callable[[Codes], Prices]:
        known, history = prices(asked), self._history
        every = np.r_[history.complete, asked]
        costs = guess(self._grid, every, np.r_[history.costs, known.costs])
        others = guess(self._grid, asked, np.c_[known.log_effort, known.log_load])
        return lambda codes: Prices(costs(codes), *others(codes).T)

    def _worth(self, prices: Callable[[Codes], Prices]) -> tuple[_Worth, Codes]:
        """A function for the logarithm of the gain per effort, and some points of the front."""
        history, model = self._history, self._model
        if model is None:
            return lambda codes, _: self._random.random(len(codes)), history.complete
        drawn = prices(self._start)
        rivals = np.r_[history.complete[history.feasible], history.pending]
        costs = np.r_[history.costs[history.feasible], prices(self._filled(history.pending)).costs]
        allowed = drawn.costs[drawn.log_load <= 0]
        seen = np.r_[allowed, costs] if len(allowed) else np.r_[drawn.costs, costs]
        floor, margin = min(history.scores.min(), model.predict(self._start).median.min()), _MARGIN
        believed = model.predict(rivals).median
        if len(believed) and len(history.tried) % _TURNS == _TURNS - 1:
            floor = max(floor, believed.max() - _NEAR_BEST * abs(believed.max()))
            margin = _TOP_MARGIN
        worst = seen.max(axis=0) + margin * np.where(np.ptp(seen, axis=0), np.ptp(seen, axis=0), 1)
        stairs = Staircase(believed, costs, floor, worst)
        leaders = self._random.permutation(rivals[stairs.leaders])[:_MOST_LEADERS]

        def worth(codes: Codes, priced: Prices) -> Floats:
            belief = model.predict(codes)
            excess = replace(belief, spread=_WIDENING * belief.spread).excess(stairs.levels)
            gain = (stairs.areas(priced.costs) * excess).sum(axis=1)
            return np.asarray(np.log(gain + 1e-30) - priced.log_effort)

        return worth, leaders

    def _climb(
        self, prices: Callable[[Codes], Prices], worth: _Worth, leaders: Codes, *more: Codes
    ) -> Codes:
        """Untried points, the best first."""

        def ranked(*points: Codes) -> Codes:
            codes = self._untried(np.concatenate(points))
            priced = prices(codes)
            order = np.argsort(_OVERLOAD * priced.log_load.clip(0) - worth(codes, priced))
            return codes.take(order, axis=0)

        if self._whole:
            return ranked(self._start)
        best = ranked(
            self._start, self._grid.neighbours(self._filled(leaders), self._random), *more
        )
        for _ in range(_CLIMBS):
            best = ranked(best[:_KEPT], self._grid.neighbours(best[:_CLIMBERS], self._random))
        return best

    def _filled(self, codes: Codes) -> Codes:
        return np.where(codes < 0, self._grid.draw(len(codes), self._random), codes)

    def _untried(self, codes: Codes) -> Codes:
        codes = np.unique(codes, axis=0)
        return codes[~repeats(codes, self._history.tried)]


def _lightness(_: Codes, priced: Prices) -> Floats:
    return -priced.log_load
