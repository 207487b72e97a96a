"""Confidence thresholds, and what each costs in false alarms."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trials.records import Detections

WANTED_RECALL = 0.9
_STOCK_THRESHOLD = 0.25


@dataclass(frozen=True)
class Threshold:
    confidence: float
    precision: float
    recall: float
    false_alarms_per_image: float
    defect_free_flagged: float | None  # A share of such images. None if there are none.


@dataclass(frozen=True)
class ClassThresholds:
    """None where the class never reaches the goal."""

    best_f1: Threshold | None
    recall_90: Threshold | None


def overall_threshold(detections: Detections) -> float:
    """The one threshold with the best F1, over the boxes of all classes."""
    rows = detections.surest_first()
    best = _best_f1(detections, rows, int(detections.labelled.sum()))
    return best.confidence if best else _STOCK_THRESHOLD


def class_thresholds(detections: Detections) -> list[ClassThresholds]:
    chosen = []
    for rows, labelled in zip(
        detections.ranked(), detections.labelled.sum(0).tolist(), strict=True
    ):
        enough = np.flatnonzero(detections.hit[rows].cumsum() >= max(WANTED_RECALL * labelled, 1))
        at_recall = _at(detections, rows, int(enough[0]), labelled) if len(enough) else None
        chosen.append(ClassThresholds(_best_f1(detections, rows, labelled), at_recall))
    return chosen


def _best_f1(detections: Detections, rows: NDArray[np.intp], labelled: int) -> Threshold | None:
    hits = detections.hit[rows]
    if not hits.any():
        return None
    f1 = hits.cumsum() / (np.arange(1, len(rows) + 1) + labelled)
    return _at(detections, rows, int(f1.argmax()), labelled)


def _at(detections: Detections, rows: NDArray[np.intp], last: int, labelled: int) -> Threshold:
    """Rounded down, and counted as rounded, so that the printed value gives these figures."""
    confidence = math.floor(1000 * float(detections.confidence[rows[last]])) / 1000
    kept = rows[detections.confidence[rows] >= confidence]
    found = int(detections.hit[kept].sum())
    defect_free = np.flatnonzero(detections.labelled.sum(1) == 0)
    flagged = np.isin(defect_free, detections.image[kept])
    return Threshold(
        confidence=confidence,
        precision=found / len(kept),
        recall=found / labelled,
        false_alarms_per_image=(len(kept) - found) / len(detections.labelled),
        defect_free_flagged=float(flagged.mean()) if len(defect_free) else None,
    )
