"""Against a case small enough to count by hand."""

import numpy as np
import pytest

from trials.mistakes import mistakes, precision_curves
from trials.records import Detections
from trials.scoring import score
from trials.thresholds import Threshold, class_thresholds

LEFT, RIGHT = [0, 0, 0.4, 1], [0.6, 0, 1, 1]


@pytest.fixture
def found():
    truth = [[0, 0, *LEFT], [0, 0, *RIGHT], [1, 0, *LEFT], [1, 1, *RIGHT]]  # Images 2 and 3: none.
    rows = [  # Image, class, confidence, corners, row of truth.
        (0, 0, 0.9, LEFT, 0),
        (1, 0, 0.8, RIGHT, -1),
        (1, 0, 0.7, LEFT, 2),
        (2, 0, 0.4, LEFT, -1),
        (2, 0, 0.3, RIGHT, -1),
        (0, 0, 0.25, [0.4, 0, 0.6, 1], -1),
        (0, 0, 0.2, RIGHT, 1),
    ]
    image, label, confidence, corners, matches = map(np.array, zip(*rows, strict=True))
    labelled = np.array([[2, 0], [1, 1], [0, 0], [0, 0]])
    return Detections(
        image, label, confidence, corners, matches[:, None], np.array(truth), labelled
    )


def test_thresholds_come_with_their_false_alarms(found):
    first, second = class_thresholds(found)
    assert first.best_f1 == Threshold(0.7, 2 / 3, 2 / 3, 1 / 4, 0)
    assert first.recall_90 == Threshold(0.2, 3 / 7, 1, 4 / 4, 1 / 2)
    assert second.best_f1 is second.recall_90 is None


def test_a_wrong_class_is_confusion_and_not_counted_twice(found):
    errors = mistakes(found, 0.4)
    assert (errors.missed.tolist(), errors.false_alarms.tolist()) == ([1, 3], [1, 3])
    assert errors.confusion.tolist() == [[2, 0, 1], [1, 0, 0], [1, 0, 0]]


def test_the_precision_curve_is_its_envelope(found):
    assert precision_curves(found) == {0: ([0, 1 / 3, 2 / 3, 1], [1, 1, 2 / 3, 3 / 7])}


def test_precision_and_recall_are_at_the_threshold_given(found):
    own, given = score(found), score(found, 0.85)
    assert (own.confidence, own.precision, own.recall) == (0.7, 1 / 3, 1 / 3)
    assert (given.precision, given.recall, given.map50) == (1 / 2, 1 / 6, own.map50)
