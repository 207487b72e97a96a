import cv2
import numpy as np
import pytest
import torch

from trials.augment import Augmenter
from trials.data.cache import training_images
from trials.recipe import Recipe


def batch_of(images, indices, shape, hardness, strength, device="cpu"):
    augmenter = Augmenter(images, Recipe(), hardness, torch.device(device))
    return augmenter.batch(indices, shape, strength, np.random.default_rng(0))


def labels_of(batch):
    rows = ((n, row) for n, image in enumerate(batch.truths[0].tolist()) for row in image)
    return [(image, row[1:5]) for image, row in rows if row[5] == 1]


@pytest.mark.parametrize(("size", "shape"), [((100, 100), (64, 64)), ((300, 110), (64, 128))])
@pytest.mark.parametrize("box", [(0.25, 0.5, 0.5, 0.75), (0.0, 0.1, 0.3, 0.5)])
def test_boxes_follow_their_pixels(painted, size, shape, box):
    batch = batch_of(training_images(painted([size], box), 128), np.zeros(40, int), shape, 0, 1)
    assert batch.images.shape == (40, 3, *shape)
    assert batch.images.is_contiguous(memory_format=torch.channels_last)
    assert len(labels_of(batch)) > 30
    for image, corners in labels_of(batch):
        x, y, w, h = cv2.boundingRect((batch.images[image, 0] > 0.6).byte().numpy())
        assert corners == pytest.approx([x, y, x + w, y + h], abs=2)
    assert {box[0] + box[2] > shape[1] for _, box in labels_of(batch)} == {False, True}


@pytest.mark.parametrize("count", [1, 5, 16])
def test_a_mosaics_boxes_lie_on_their_own_images_defects(painted, count):
    # Images of other shapes have their boxes elsewhere on the canvas.
    dataset = painted([(100, 100), (100, 50), (50, 100), (100, 100), (100, 75)])
    batch = batch_of(training_images(dataset, 128), np.arange(count) % 5, (128, 128), 1, 1)
    white, boxed = (batch.images[:, 0] > 0.65).numpy(), np.zeros((count, 128, 128), bool)
    for image, corners in labels_of(batch):
        left, top, right, bottom = map(round, corners)
        assert white[image, top:bottom, left:right].mean() > 0.75
        boxed[image, top:bottom, left:right] = True
    assert boxed[white].mean() > 0.85
    assert count < 16 or batch.truths[0].shape[1] > 1


def test_at_no_strength_images_are_only_mirrored(dataset):
    images = training_images(dataset, 64)
    batch = batch_of(images, np.arange(8), (64, 64), 1, 0)
    for seen, stored in zip(batch.images[:, 0] * 255, images.pixels, strict=False):
        plain = torch.tensor(stored[..., 0]).float()
        assert any(torch.allclose(seen, plain.flip(axes), atol=0.05) for axes in ([], [1]))


def test_no_value_is_read_back_from_the_device(painted):
    images = training_images(painted([(64, 64)], grey=False), 64)
    assert batch_of(images, np.zeros(4, int), (64, 64), 1, 1, "meta").images.is_meta
