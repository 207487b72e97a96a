"""How mAP@0.5 would move on other images like these: a bootstrap over groups of images.

Symbols: G groups, R resamples, K hits of one class. Average precision depends only on how many
detections come before each hit, so all resamples are two sparse products.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from trials.records import Detections

type _Floats = NDArray[np.float64]


class Bootstrap:
    """The same resamples serve every model, which pairs their scores."""

    def __init__(self, groups: Sequence[int], resamples: int) -> None:
        """`groups` has a number per image. Images that share one are drawn together."""
        self._group = np.unique(groups, return_inverse=True)[1]
        self.groups = int(self._group.max()) + 1
        draws = np.random.default_rng(0).multinomial(
            self.groups, np.full(self.groups, 1 / self.groups), resamples
        )
        self._repeats = np.column_stack([np.ones(self.groups), draws.T])  # (G, 1 + R)

    def shifts(self, detections: Detections) -> _Floats:
        """(R,): each resample's mAP, less that of the images as they are."""
        labelled = detections.labelled.T @ self._repeats[self._group]
        areas = np.array([self._area(detections, rows) for rows in detections.ranked()])
        present = np.maximum((labelled > 0).sum(0), 1)
        means: _Floats = (areas / np.maximum(labelled, 1)).sum(0) / present
        return np.asarray(means[1:] - means[0])

    def _area(self, detections: Detections, rows: NDArray[np.intp]) -> _Floats:
        """The area under one class's precision envelope, times its number of boxes."""
        hit, group = detections.hit[rows], self._group[detections.image[rows]]
        next_hit = hit.cumsum() - hit
        between = coo_array(
            (np.ones(len(rows)), (next_hit, group)), shape=(hit.sum() + 1, self.groups)
        )
        weights = self._repeats[group[hit]]  # (K, 1 + R)
        seen = (between @ self._repeats)[:-1].cumsum(0)
        precision = weights.cumsum(0) / np.maximum(seen, 1)
        area: _Floats = (np.maximum.accumulate(precision[::-1])[::-1] * weights).sum(0)
        return area
