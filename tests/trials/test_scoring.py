from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from ultralytics.engine.validator import BaseValidator
from ultralytics.utils.metrics import ap_per_class, box_iou

from trials.data.cache import cached
from trials.detecting import match
from trials.resampling import Bootstrap
from trials.scoring import score

CLASSES = 6


@pytest.fixture
def images(dataset):
    return cached(dataset, "train", (64, 64))


def guesses(images, seed):
    """Near misses, repeats, wrong classes and strays, the surest first."""
    random, found = np.random.default_rng(seed), []
    for boxes in images.boxes:
        rows = boxes[random.integers(len(boxes), size=random.integers(12))]
        corners = rows[:, 1:] + random.normal(0, 2.5, (len(rows), 4))
        labels = np.where(random.random(len(rows)) < 0.8, rows[:, 0], random.integers(CLASSES))
        confidence = -np.sort(-random.random(len(rows)))
        found.append(torch.tensor(np.column_stack([corners, confidence, labels])).float())
    return found


def ultralytics_map(found, images):
    validator = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10))
    truth = [torch.tensor(boxes) for boxes in images.boxes]
    hits = [
        BaseValidator.match_predictions(validator, f[:, 5], t[:, 0], box_iou(t[:, 1:], f[:, :4]))
        for f, t in zip(found, truth, strict=True)
    ]
    rows, labels = torch.cat(found).numpy(), torch.cat(truth)[:, 0].numpy()
    return ap_per_class(torch.cat(hits).numpy(), rows[:, 4], rows[:, 5], labels)[5].mean(0)


def coco_map(found, images):
    def entry(image, label, left, top, right, bottom, **more):
        box = [left, top, right - left, bottom - top]
        return {"image_id": image, "category_id": int(label), "bbox": box, **more}

    labels = [(i, *box) for i, boxes in enumerate(images.boxes) for box in boxes.tolist()]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": index} for index in range(len(images))],
        "categories": [{"id": label} for label in range(CLASSES)],
        "annotations": [entry(*row, id=n, area=1, iscrowd=0) for n, row in enumerate(labels, 1)],
    }
    truth.createIndex()
    rows = [entry(i, r[5], *r[:4], score=r[4]) for i, f in enumerate(found) for r in f.tolist()]
    evaluation = COCOeval(truth, truth.loadRes(rows), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[1]


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_ultralytics_and_pycocotools(images, seed):
    found = guesses(images, seed)
    ours, theirs = score(match(found, images, CLASSES)), ultralytics_map(found, images)
    assert 0.2 < ours.map50 < 0.8
    assert (ours.map50, ours.map50_95) == pytest.approx((theirs[0], theirs.mean()), abs=1e-6)
    assert ours.map50 == pytest.approx(coco_map(found, images), abs=1e-6)


def test_the_bootstrap_agrees_with_scoring_each_resample_anew(images):
    found, groups = guesses(images, 0), np.arange(len(images)) // 3
    whole = match(found, images, CLASSES)
    draws = np.random.default_rng(0).multinomial(16, [1 / 16] * 16, 20)
    slow = []
    for repeats in draws:
        drawn = np.repeat(np.arange(len(images)), repeats[groups])
        boxes = [images.boxes[index] for index in drawn]
        resample = MagicMock(boxes=boxes, frames=images.frames[drawn])
        resample.__len__.return_value = len(drawn)
        slow.append(score(match([found[index] for index in drawn], resample, CLASSES)).map50)
    shifts = Bootstrap(groups, 20).shifts(whole)
    assert shifts.std() > 0.02
    np.testing.assert_allclose(shifts, np.array(slow) - score(whole).map50, atol=0.006)


def test_finding_nothing_scores_zero_and_finding_all_scores_full(images):
    nothing = score(match([torch.zeros(0, 6)] * len(images), images, CLASSES))
    assert (nothing.map50, nothing.standard_error) == (0, 0)
    found = [torch.tensor(np.c_[b[:, 1:], np.full(len(b), 0.7), b[:, 0]]) for b in images.boxes]
    perfect = score(match([each.float() for each in found], images, CLASSES + 1))
    assert perfect.map50 == 1
    assert perfect.per_class[CLASSES] is None
    assert perfect.confidence == pytest.approx(0.7, abs=0.002)
