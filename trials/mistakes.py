"""What a model misses, invents and confuses, at one confidence threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trials.records import IOUS, Detections


@dataclass(frozen=True)
class Mistakes:
    missed: NDArray[np.intp]  # Rows of `truth`.
    false_alarms: NDArray[np.intp]  # Rows of the detections, the surest first.
    # [labelled class, found class]. The last row and column stand for nothing.
    confusion: NDArray[np.int64]


def mistakes(detections: Detections, confidence: float) -> Mistakes:
    order = detections.surest_first()
    sure = order[detections.confidence[order] >= confidence]
    hits, alarms = sure[detections.hit[sure]], sure[~detections.hit[sure]]
    missed = np.setdiff1d(np.arange(len(detections.truth)), detections.matches[hits, 0])
    nothing = detections.labelled.shape[1]
    confusion = np.zeros((nothing + 1, nothing + 1), np.int64)
    np.add.at(confusion, (detections.label[hits],) * 2, 1)
    unexplained = np.ones(len(alarms), bool)
    alarm_labels: list[int] = detections.label[alarms].tolist()
    alarm_images, alarm_corners = detections.image[alarms], detections.corners[alarms]
    for image, label, *corners in detections.truth[missed].tolist():
        nearby = np.flatnonzero(unexplained & (alarm_images == image))
        close = _overlaps(np.array(corners), alarm_corners[nearby]) >= IOUS[0]
        over = nearby[close]
        unexplained[over[:1]] = False
        taken_for = alarm_labels[int(over[0])] if len(over) else nothing
        confusion[int(label), taken_for] += 1
    np.add.at(confusion[nothing], detections.label[alarms[unexplained]], 1)
    return Mistakes(missed, alarms, confusion)


def precision_curves(detections: Detections) -> dict[int, tuple[list[float], list[float]]]:
    """Per class with any hit: recalls, and the best precision at each or beyond."""
    curves = {}
    for label, rows in enumerate(detections.ranked()):
        if len(ranks := np.flatnonzero(detections.hit[rows]) + 1):
            found = np.arange(1, len(ranks) + 1)
            precision = np.maximum.accumulate((found / ranks)[::-1])[::-1]
            shown = np.unique(np.linspace(0, len(ranks) - 1, 100).astype(int))
            recall = found[shown] / detections.labelled[:, label].sum()
            curves[label] = [0, *recall.tolist()], [float(precision[0]), *precision[shown].tolist()]
    return curves


def _overlaps(box: NDArray[np.float64], others: NDArray[np.float32]) -> NDArray[np.float64]:
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = sides.clip(0).prod(1)
    areas = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1)
    return np.asarray(shared / (areas - shared))
