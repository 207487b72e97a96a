"""The one scorer: mAP@0.5 as Ultralytics defines it, and its standard error."""

import math

import numpy as np
from numpy.typing import NDArray
from ultralytics.utils.metrics import compute_ap

from trials.records import Detections, Score

_RESAMPLES = 200
_STOCK_THRESHOLD = 0.25


def score(detections: Detections) -> Score:
    order = np.argsort(-detections.confidence, kind="stable")
    images, classes = detections.labelled.shape
    ranked = [order[detections.label[order] == label] for label in range(classes)]

    def precisions(repeats: NDArray[np.int64]) -> list[float | None]:
        return [
            _average_precision(np.repeat(detections.hit[rows], repeats[detections.image[rows]]), n)
            for rows, n in zip(ranked, repeats @ detections.labelled, strict=True)
        ]

    per_class = precisions(np.ones(images, np.int64))
    draws = np.random.default_rng(0).multinomial(images, [1 / images] * images, _RESAMPLES)
    spread = np.std([_mean(precisions(repeats)) for repeats in draws])
    return Score(
        _mean(per_class), float(spread), tuple(per_class), _best_threshold(detections, order)
    )


def _average_precision(hits: NDArray[np.bool_], labelled: int) -> float | None:
    if not labelled:
        return None
    if not hits.any():
        return 0.0
    found = hits.cumsum()
    curve = found / labelled, found / np.arange(1, len(hits) + 1)
    return float(compute_ap(*curve)[0])


def _mean(precisions: list[float | None]) -> float:
    return float(np.mean([each for each in precisions if each is not None] or [0]))


def _best_threshold(detections: Detections, order: NDArray[np.int64]) -> float:
    if not detections.hit.any():
        return _STOCK_THRESHOLD
    f1 = detections.hit[order].cumsum() / (np.arange(1, len(order) + 1) + detections.labelled.sum())
    return math.floor(1000 * float(detections.confidence[order[f1.argmax()]])) / 1000
