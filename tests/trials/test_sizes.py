from dataclasses import replace

import pytest

from trials.data.sizes import canvas, lost_boxes, top_size


@pytest.mark.parametrize(
    ("size", "top", "shape"),
    [
        ((200, 200), 192, (192, 192)),
        ((20, 10), 32, (32, 32)),
        ((2048, 1000), 640, (320, 640)),
        ((1000, 2048), 640, (640, 320)),
        ((4000, 40), 640, (32, 640)),
    ],
)
def test_inputs_keep_the_images_size_and_aspect_ratio(painted, size, top, shape):
    dataset = painted([size], box=(0, 0, 1, 1))
    assert (top_size(dataset), canvas(dataset, top)) == (top, shape)


def test_the_top_size_rises_until_tiny_defects_survive(painted):
    dataset = painted([(2048, 1024)], box=(0, 0, 8 / 2048, 8 / 1024))
    assert (lost_boxes(dataset, 992), top_size(dataset), lost_boxes(dataset, 1024)) == (1, 1024, 0)


def test_one_tiny_defect_among_many_does_not_raise_it(painted):
    tiny = painted([(2048, 1024)], box=(0, 0, 8 / 2048, 8 / 1024))
    dataset = replace(tiny, images=tiny.images + 19 * painted([(2048, 1024)]).images)
    assert (top_size(dataset), lost_boxes(dataset, 640)) == (640, 1)
