"""How alike two points' scores are expected to be.

The covariance is a constant plus weighted parts: each axis's own effect, its trend along ordered
values, an effect that axes with the same options share, and a bell that holds all interactions.
Each axis has an importance, which raises its effects and narrows the bell along it.

The hyperparameters are logarithms, held as standard deviations from their prior means.
Shapes: n points, a axes, p = 2a + 2 parts.
"""

import numpy as np
from scipy.spatial.distance import cdist

from nas.sampling.grid import Codes, Floats, Grid

# Prior variances of the own effects, the trends, the shared effects and the interactions.
_VARIANCES, _VARIANCES_SPREAD = (0.08, 0.05, 0.15, 0.35), 1.2
_IMPORTANCE_SPREAD, _NARROWNESS_SPREAD = 0.8, 0.7


class Kernel:
    def __init__(self, grid: Grid) -> None:
        self._grid, axes = grid, len(grid.axes)
        # Four variances, each axis's importance, and the bell's narrowness: overall and per axis.
        self.size = 4 + axes + 1 + axes
        kinds, each = np.repeat(range(4), (axes, axes, 1, 1)), np.eye(axes)
        self._prior = np.log(_VARIANCES)[kinds]
        ordered = sum(bool(axis.trend.any()) for axis in grid.axes.values())
        self._prior[kinds == 1] += np.log(axes / max(ordered, 1))  # Only those share the trends.
        self._to_weights = np.zeros((len(kinds), self.size))
        self._to_weights[np.arange(len(kinds)), kinds] = _VARIANCES_SPREAD
        self._to_weights[: 2 * axes, 4 : 4 + axes] = _IMPORTANCE_SPREAD * np.r_[each, each]
        self._to_narrowness = np.c_[
            np.zeros((axes, 4)),
            _IMPORTANCE_SPREAD * each,
            _NARROWNESS_SPREAD * np.c_[np.ones(axes), each],
        ]

    def between(self, hyper: Floats, ours: Codes, theirs: Codes) -> Floats:
        (line_a, bell_a), (line_b, bell_b) = self._placed(hyper, ours), self._placed(hyper, theirs)
        apart = (bell_a**2).sum(1)[:, None] + (bell_b**2).sum(1) - 2 * bell_a @ bell_b.T
        return np.asarray(1 + line_a @ line_b.T + self.weights(hyper)[-1] * np.exp(-apart))

    def variance(self, hyper: Floats, codes: Codes) -> Floats:
        line, _ = self._placed(hyper, codes)
        return np.asarray(1 + (line**2).sum(1) + self.weights(hyper)[-1])

    def weights(self, hyper: Floats) -> Floats:
        return np.asarray(np.exp(self._prior + self._to_weights @ hyper))

    def narrowness(self, hyper: Floats) -> Floats:
        return np.asarray(np.exp(self._to_narrowness @ hyper) / 2)

    def features(self, codes: Codes) -> list[Floats]:
        """Of each part but the bell, which uses the first a of them."""
        shapes = self._grid.shapes(codes)
        shared = [np.sum([shapes[axis] for axis in group], axis=0) for group in self._grid.alike]
        parts = [*shapes, *self._grid.trends(codes), np.hstack([shapes[0][:, :0], *shared])]
        return [part / np.sqrt(len(shapes)) for part in parts]

    def chain(self, by_weights: Floats, by_narrowness: Floats) -> Floats:
        """Turn slopes by the logarithms of those into slopes by the hyperparameters."""
        return np.asarray(by_weights @ self._to_weights + by_narrowness @ self._to_narrowness)

    def _placed(self, hyper: Floats, codes: Codes) -> tuple[Floats, Floats]:
        parts = self.features(codes)
        line, bell = (
            np.hstack([np.sqrt(scale) * part for scale, part in zip(scales, parts, strict=False)])
            for scales in (self.weights(hyper), self.narrowness(hyper))
        )
        return line, bell


class Gram:
    """The covariance of some fixed points, made quick to vary."""

    def __init__(self, kernel: Kernel, codes: Codes) -> None:
        self._kernel, parts = kernel, kernel.features(codes)
        self._parts = np.array([(part @ part.T).ravel() for part in (*parts, parts[0])])
        shapes = parts[: len(parts) // 2]
        self._apart = np.array([cdist(part, part, "sqeuclidean").ravel() for part in shapes])
        self._shape = len(codes), len(codes)

    def at(self, hyper: Floats) -> Floats:
        self._weights, self._narrowness = (
            self._kernel.weights(hyper),
            self._kernel.narrowness(hyper),
        )
        self._parts[-1] = np.exp(-self._narrowness @ self._apart)
        return np.asarray(1 + self._weights @ self._parts).reshape(self._shape)

    def slopes(self, by_entries: Floats) -> Floats:
        """By the hyperparameters last given to `at`, from slopes by the (n, n) entries."""
        pull = by_entries.ravel()
        by_bell = self._weights[-1] * self._apart @ (self._parts[-1] * pull)
        return self._kernel.chain(self._weights * (self._parts @ pull), -self._narrowness * by_bell)
