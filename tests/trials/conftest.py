import cv2
import numpy as np
import pytest

from trials.data.dataset import Box, Dataset, LabelledImage


@pytest.fixture
def painted(tmp_path):
    """Make a dataset of black images of these (width, height), each with one white box."""

    def make(sizes, box=(0.25, 0.5, 0.5, 0.75), grey=True):
        images = []
        for index, (width, height) in enumerate(sizes):
            pixels = np.zeros((height, width, 3), np.uint8)
            left, top, right, bottom = (np.array(box) * [width, height, width, height]).astype(int)
            pixels[top:bottom, left:right] = 255 if grey else (0, 0, 255)
            path = tmp_path / f"{index}-{width}x{height}.png"
            cv2.imwrite(str(path), pixels)
            boxes = (Box(0, *box),)
            images.append(LabelledImage(path.name, path, width, height, boxes, "train", index))
        digest = f"{abs(hash((str(tmp_path), tuple(sizes), box, grey))):x}"
        return Dataset("painted", "yolo", ("spot",), tuple(images), grey, (), digest)

    return make
