from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from search_spaces.blueprint import Blueprint
from search_spaces.design import Design
from trials import course
from trials.augment import Augmenter
from trials.course import Course, Outputs
from trials.data.cache import cached, training_images
from trials.lesson import Lesson
from trials.recipe import Recipe
from trials.teachers import averaged
from trials.training import Job, Training

CPU = torch.device("cpu")


@pytest.fixture
def job(dataset):
    design = Design.of({"width": 0.0625, "imgsz": 64, "aux_head": True})
    blueprint = Blueprint(design, dataset.classes, (64, 64))
    return Job(blueprint, training_images(dataset, 64), Recipe(), 4, 0)


def lesson_like_labels(images, confidence, map50=1.0):
    sure = (np.c_[rows, np.full(len(rows), confidence)] for rows in images.boxes)
    return Lesson([rows.astype(np.float32) for rows in sure], map50)


def test_boxes_of_one_defect_are_averaged_and_a_lone_one_loses_confidence():
    first = torch.tensor([[0, 0, 10, 10, 0.9, 1], [50, 50, 60, 60, 0.6, 1]])
    second = torch.tensor([[2, 0, 12, 10, 0.3, 1], [0, 0, 10, 10, 0.3, 2]])
    found = averaged([first, second, first[:0]], 0.5)
    expected = [[0.5, 0, 10.5, 10, 0.4, 1], [50, 50, 60, 60, 0.2, 1], [0, 0, 10, 10, 0.1, 2]]
    assert torch.allclose(found, torch.tensor(expected))
    assert averaged([first[:0], first[:0]], 0.5).shape == (0, 6)


def test_a_box_of_no_area_joins_no_other():
    rows = torch.tensor([[0, 0, 10, 10, 0.9, 0], [30, 0, 30, 10, 0.5, 0]])
    assert torch.allclose(averaged([rows], 0.5), rows)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(("size", "shape"), [((100, 100), (64, 64)), ((300, 110), (64, 128))])
def test_what_a_teacher_finds_lands_on_the_labels(painted, size, shape, mirrored):
    images = training_images(painted([size], (0.1, 0.2, 0.4, 0.7)), 128)
    inputs, on_canvas = Augmenter(images, Recipe(), 0, CPU).plain(np.arange(1), shape, mirrored)
    x, y, w, h = cv2.boundingRect((inputs[0, 0] > 0.6).byte().numpy())
    assert (x > shape[1] / 2) == mirrored
    (found,) = on_canvas(torch.tensor([[x, y, x + w, y + h, 0.5, 3]])).tolist()
    assert found == pytest.approx([*images.boxes[0][0, 1:], 0.5, 3], abs=2.5)


def test_a_lessons_boxes_move_as_the_labels_do_in_mosaics_too(job):
    lesson, random = lesson_like_labels(job.images, 0.25), np.random.default_rng(0)
    augmenter = Augmenter(job.images, job.recipe, 1, CPU)
    batch = augmenter.batch(np.arange(16), (64, 64), 1, random, lesson.boxes)
    labelled, taught = batch.truths
    assert labelled[..., 5].sum() > 16
    assert torch.equal(taught, labelled * torch.tensor([1, 1, 1, 1, 1, 0.25]))


def test_a_lesson_is_read_back_whole(job, tmp_path):
    lesson = lesson_like_labels(job.images, 0.3, map50=0.7123)
    lesson.boxes[1] = lesson.boxes[1][:0]
    lesson.save(tmp_path / "lesson")
    found = Lesson.load(tmp_path / "lesson")
    assert found.map50 == 0.7123
    assert [each.tolist() for each in found.boxes] == [each.tolist() for each in lesson.boxes]


@pytest.mark.parametrize(("teachers_score", "taught_steps"), [(0.9, 12), (0.5, 6)])
def test_teachers_are_dropped_once_overtaken_even_across_a_resume(
    job, dataset, tmp_path, monkeypatch, teachers_score, taught_steps
):
    real, curve, steps = course.score, iter([0.2, 0.6, 0.4, 0.7]), []
    monkeypatch.setattr(course, "score", lambda found: replace(real(found), map50=next(curve)))
    monkeypatch.setattr(course, "_MOST_SECONDS", 0)

    def learn(self, images, rate, labelled, *lessons):
        steps.extend(lessons)
        return torch.zeros(())

    monkeypatch.setattr(Training, "_learn", learn)
    taught = replace(job, lesson=lesson_like_labels(job.images, 0.5, teachers_score))
    files = (tmp_path / name for name in ("weights", "val.npz", "checkpoint"))
    outputs = Outputs(cached(dataset, "val", (64, 64)), *files)
    going = Course(taught, outputs, CPU)
    for _ in range(3):
        going.advance(100)
    assert Course(taught, outputs, CPU).advance(100).score
    assert len(steps) == taught_steps
