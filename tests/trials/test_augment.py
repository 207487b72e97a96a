import cv2
import numpy as np
import pytest
import torch

from trials.augment import augmented
from trials.data.cache import training_images
from trials.recipe import Recipe


@pytest.mark.parametrize(("size", "shape"), [((100, 100), (64, 64)), ((300, 110), (64, 128))])
@pytest.mark.parametrize("box", [(0.25, 0.5, 0.5, 0.75), (0.0, 0.1, 0.3, 0.5)])
def test_boxes_follow_their_pixels(painted, size, shape, box):
    images = training_images(painted([size], box), max(shape))
    indices, random = np.zeros(40, int), np.random.default_rng(0)
    batch = augmented(images, indices, shape, Recipe(), 1, random, torch.device("cpu"))
    assert batch.images.shape == (40, 3, *shape)
    assert batch.images.is_contiguous(memory_format=torch.channels_last)
    assert len(batch.targets) > 30
    for image, _, *target in batch.targets.tolist():
        x, y, w, h = cv2.boundingRect((batch.images[int(image), 0] > 0.6).byte().numpy())
        pixels = np.array(target) * [shape[1], shape[0], shape[1], shape[0]]
        assert pixels.tolist() == pytest.approx([x + w / 2, y + h / 2, w, h], abs=2)
    corners = {(x > 0.5, y > 0.5) for x, y in batch.targets[:, 2:4].tolist()}
    assert len(corners) == 4


def test_at_no_strength_images_are_only_flipped(dataset):
    images, random = training_images(dataset, 64), np.random.default_rng(0)
    batch = augmented(images, np.arange(8), (64, 64), Recipe(), 0, random, torch.device("cpu"))
    for seen, stored in zip(batch.images[:, 0] * 255, images.pixels, strict=False):
        plain = torch.tensor(stored[..., 0]).float()
        assert any(torch.allclose(seen, plain.flip(d), atol=0.01) for d in ([], [0], [1], [0, 1]))
