import pickle
import shutil

import cv2
import numpy as np
import pytest
from ultralytics.data.augment import LetterBox

from trials.data import cache
from trials.data.cache import cached
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset


def test_images_are_placed_as_ultralytics_places_them(painted):
    dataset = painted([(200, 90), (70, 130), (50, 31)], grey=False)
    images = cached(dataset, "train", (64, 96))
    for image, pixels, boxes in zip(dataset.images, images.pixels, images.boxes, strict=True):
        stock = LetterBox((64, 96))(image=cv2.imread(str(image.path)))[..., ::-1]
        np.testing.assert_array_equal(pixels, stock)
        red = cv2.boundingRect((pixels[..., 0] > 128).astype(np.uint8))
        corners = [red[0], red[1], red[0] + red[2], red[1] + red[3]]
        assert boxes[0, 1:].tolist() == pytest.approx(corners, abs=1.6)


def test_images_are_decoded_once_and_shared_by_name(dataset, monkeypatch):
    first = cached(dataset, "val", (32, 32))
    monkeypatch.setattr(cache, "read_pixels", None)
    again = cached(dataset, "val", (32, 32))
    assert isinstance(again.pixels, np.memmap) and again.pixels.shape == (24, 32, 32, 1)
    assert len(pickle.dumps(again)) < 500
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(again)).pixels, first.pixels)


def test_a_changed_image_or_label_is_noticed(plates, tmp_path):
    root = shutil.copytree(plates, tmp_path / "plates")

    def first_of_validation():
        images = cached(load_dataset(DataOptions(root)), "val", (64, 64))
        return images.pixels[0].mean(), len(images.boxes[0])

    brightness, boxes = first_of_validation()
    image = root / "images/val/val0.png"
    cv2.imwrite(str(image), cv2.imread(str(image)) // 2)
    assert first_of_validation() == (pytest.approx(brightness / 2, abs=1), boxes)
    (root / "labels/val/val0.txt").write_text("")
    assert first_of_validation()[1] == 0
