"""The published datasets, where `NAS_SHARED` says they are."""

import hashlib
from collections import Counter

import pytest

from trials.data.dataset import SPLITS, DataOptions
from trials.data.loading import load_dataset


def counts(dataset):
    images = dataset.images + dataset.unscored
    splits = Counter(image.split for image in images)
    boxes = Counter(dataset.classes[box.label] for image in images for box in image.boxes)
    return dataset.format, [splits[split] for split in SPLITS], boxes


def test_neu_det_keeps_the_split_that_measurements_rest_on(shared):
    dataset = load_dataset(DataOptions(shared / "data" / "neu-det"))
    boxes = {
        "crazing": 688,
        "inclusion": 1010,
        "patches": 880,
        "pitted_surface": 432,
        "rolled-in_scale": 628,
        "scratches": 548,
    }
    assert counts(dataset) == ("voc", [1260, 360, 180], boxes)
    assert dataset.classes == tuple(boxes)
    listing = "".join(f"{image.name} {image.split}\n" for image in dataset.images)
    assert hashlib.sha256(listing.encode()).hexdigest()[:16] == "720f826facaf6bdb"
    assert dataset.digest == "2a51703d96a23287"
    group = {image.path.stem: image.group for image in dataset.images}
    assert group["patches_101"] == group["patches_105"]  # The same file.
    assert group["crazing_232"] == group["crazing_238"]  # Overlapping crops.
    assert group["scratches_151"] == group["scratches_276"]  # Turned.
    assert group["scratches_59"] != group["scratches_259"]  # Two scratches in the same place.


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lpbf", ("coco", [702, 87, 87], {"defect": 23_097})),
        ("weld", ("yolo", [209, 44, 19], {"Bad Weld": 244, "Good Weld": 353, "Defect": 388})),
        ("ball-screw", ("labelme", [34, 10, 5], {"Pitting": 34})),
        ("fabric", ("yolo", [16, 4, 2], {"Hole": 12, "Knot": 11, "Stain": 6})),
    ],
)
def test_published_datasets_give_their_true_counts(shared, name, expected):
    assert counts(load_dataset(DataOptions(shared / "data" / name))) == expected


def test_wide_grey_images_keep_their_size_and_gain_a_test_split(shared):
    dataset = load_dataset(DataOptions(shared / "data" / "gc10-sample"))
    _, splits, boxes = counts(dataset)
    assert (splits[0] + splits[2], splits[1], boxes.total()) == (12, 6, 27)
    assert dataset.grey
    assert {(image.width, image.height) for image in dataset.images} == {(2048, 1000)}
    assert "too_small" in {finding.kind for finding in dataset.findings}
