"""The one scorer: mAP as COCO defines it, and its standard error."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trials.records import Detections, Score
from trials.resampling import Bootstrap
from trials.thresholds import overall_threshold

_RESAMPLES = 200
_RECALLS = np.linspace(0, 1, 101)


def score(detections: Detections, confidence: float | None = None) -> Score:
    """Give test data the `confidence` that was chosen on validation data."""
    confidence = overall_threshold(detections) if confidence is None else confidence
    averages, precisions, recalls = average_precisions(detections), [], []
    for label in averages:
        sure = detections.hit[(detections.label == label) & (detections.confidence >= confidence)]
        precisions.append(sure.sum() / max(len(sure), 1))
        recalls.append(sure.sum() / detections.labelled[:, label].sum())
    at_half = {label: each[0] for label, each in averages.items()}
    images, classes = detections.labelled.shape
    return Score(
        map50=_mean(list(at_half.values())),
        standard_error=float(Bootstrap(range(images), _RESAMPLES).shifts(detections).std()),
        per_class=tuple(map(at_half.get, range(classes))),
        confidence=confidence,
        precision=_mean(precisions),
        recall=_mean(recalls),
        map50_95=_mean(list(map(_mean, averages.values()))),
    )


def average_precisions(detections: Detections) -> dict[int, list[float]]:
    """Of each class that has labelled boxes, at each IoU."""
    labelled = detections.labelled.sum(0).tolist()
    return {
        label: [_average(hits, labelled[label]) for hits in detections.matches[rows].T >= 0]
        for label, rows in enumerate(detections.ranked())
        if labelled[label]
    }


def _average(hits: NDArray[np.bool_], labelled: int) -> float:
    """Not a library's, which could change between two calls of one search."""
    found = hits.cumsum()
    precisions = np.append(found / np.arange(1, len(hits) + 1), 0)
    envelope = np.maximum.accumulate(precisions[::-1])[::-1]
    return float(envelope[np.searchsorted(found / labelled, _RECALLS)].mean())


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values or [0]))
