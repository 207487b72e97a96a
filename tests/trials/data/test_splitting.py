from collections import Counter
from dataclasses import replace

import pytest

from search_spaces.errors import UserError
from trials.data.dataset import SPLITS
from trials.data.loading import require_trainable


def sizes(dataset):
    return [len(dataset.part(split)) for split in SPLITS]


def copies(pictures, prefix):
    return [replace(p, name=f"{prefix}{i}", pixels=p.pixels + 2) for i, p in enumerate(pictures)]


@pytest.mark.parametrize(
    ("split", "shares"), [(None, (7, 2, 1)), ("6:2:2", (6, 2, 2)), (".8:.2:0", (8, 2, 0))]
)
def test_every_class_is_shared_out_as_asked(folder, split, shares):
    names = ["common"] * 40 + ["rare"] * 10
    folder.voc([folder.picture(str(i), (name, 1, 1, 9, 9)) for i, name in enumerate(names)])
    counts = Counter(
        (image.boxes[0].label, image.split) for image in folder.load(split=split).images
    )
    assert [counts[0, side] for side in SPLITS] == [4 * share for share in shares]
    assert [counts[1, side] for side in SPLITS] == list(shares)


def test_the_split_does_not_depend_on_names_or_format(folder, other_folder):
    pictures = folder.pictures(30)
    first = folder.yolo(pictures).splits()
    second = other_folder.voc([replace(p, name=p.name[::-1]) for p in pictures]).splits()
    assert first == {name[::-1]: split for name, split in second.items()}


def test_near_duplicates_stay_on_one_side(folder):
    pictures = folder.pictures(20)
    splits = folder.yolo(pictures + copies(pictures, "copy")).splits()
    assert all(splits[p.name] == splits[f"copy{i}"] for i, p in enumerate(pictures))
    assert set(splits.values()) == set(SPLITS)


@pytest.mark.parametrize(("given", "expected"), [("val", [21, 6, 3]), ("test", [19, 5, 6])])
def test_a_missing_part_is_carved_out_of_the_training_images(folder, given, expected):
    dataset = folder.yolo(folder.pictures(24, "train/") + folder.pictures(6, f"{given}/")).load()
    assert sizes(dataset) == expected
    assert all(f"/{given}/" in image.name for image in dataset.part(given))


def test_unmarked_images_are_for_training_beside_a_test_folder(folder):
    dataset = folder.yolo(folder.pictures(18, "all/") + folder.pictures(4, "test/")).load()
    assert sizes(dataset) == [14, 4, 4]


def test_a_repeat_of_a_training_image_is_reported_and_never_scored(folder):
    train = folder.pictures(14, "train/")
    held_out = folder.pictures(4, "val/") + folder.pictures(4, "test/")
    folder.yolo(train + held_out + copies(train[1:2], "val/leak"))
    dataset = folder.load()
    assert sizes(dataset) == [14, 4, 4]
    assert [image.name for image in dataset.unscored] == ["images/val/leak0.png"]
    assert folder.findings()["leak"].examples == (
        "images/val/leak0.png repeats images/train/001.png",
    )
    repaired = {image.name: image.split for image in folder.load(resplit=True).images}
    assert repaired["images/val/leak0.png"] == repaired["images/train/001.png"]
    assert "leak" not in folder.findings(resplit=True)


def test_a_coil_on_both_sides_of_the_users_split_is_reported(folder):
    folder.yolo(folder.pictures(4, "train/coil1_") + folder.pictures(4, "val/coil1_"))
    finding = folder.findings(group=r"coil\d")["shared_source"]
    assert finding.examples == ("images/train/coil1_000.png and images/val/coil1_000.png",)


@pytest.mark.parametrize("copied", [False, True])
def test_a_test_split_that_is_the_validation_split_is_replaced(folder, copied):
    val = folder.pictures(6, "val/")
    settings = f"train: images/train\nval: images/val\ntest: images/{'test' if copied else 'val'}"
    folder.yolo(
        folder.pictures(24, "train/") + val + copied * copies(val, "test/"), settings=settings
    )
    dataset = folder.load()
    assert sizes(dataset) == [21, 6, 3]
    assert all("/train/" in image.name for image in dataset.part("test"))
    assert "val_is_test" in folder.findings()


def test_one_folder_for_training_and_validation_is_no_split(folder):
    folder.yolo(folder.pictures(20), settings="train: images\nval: images")
    assert sizes(folder.load()) == [14, 4, 2]


def test_shares_do_not_silently_override_or_yield_to_the_users_split(folder):
    folder.yolo([p for split in SPLITS for p in folder.pictures(5, f"{split}/")])
    assert "split_kept" in folder.findings(split="6:2:2")
    assert sizes(folder.load(split="6:2:2", resplit=True)) == [9, 3, 3]


@pytest.mark.parametrize("split", ["7:3", "a:b:c", "7:-2:1", "7:0:3", "nan:1:1"])
def test_faulty_shares_are_refused(folder, split):
    assert f"--split {split}" in folder.refusal(split=split)


def test_a_rare_class_is_named(folder):
    folder.voc([*folder.pictures(40), folder.picture("d", ("d", 1, 1, 9, 9))])
    rare = [f.message for f in folder.load().findings if f.kind == "rare_class"]
    assert any("'d'" in message and "1 training, 0 validation" in message for message in rare)


def test_too_little_data_is_described_but_not_trained_on(folder):
    with pytest.raises(UserError, match=r"too small.*at least 12 and 3"):
        require_trainable(folder.yolo(folder.pictures(10)).load())
    require_trainable(folder.yolo(folder.pictures(30)).load())
