import json

import pytest

FILE = "annotations/instances.json"


def change(folder, **fields):
    document = json.loads((folder.root / FILE).read_bytes())
    document["annotations"][0].update(fields)
    folder.write(FILE, document)
    return folder


def test_classes_follow_their_ids_without_the_unused(folder):
    assert folder.coco(folder.pictures(5)).load().classes == (
        "crack",
        "oil spot",
        "écaille & <rust>",
    )


@pytest.mark.parametrize(
    ("images", "file"),
    [("{}/images", "{}/_annotations.coco.json"), ("{}2017", "annotations/instances_{}2017.json")],
)
def test_each_splits_file_labels_its_own_images(folder, images, file):
    for right, split in enumerate(("train", "val", "test"), 10):
        picture = folder.picture("1", ("crack", 0, 0, right, 9))
        folder.coco([picture], images.format(split), file.format(split))
    read = {image.split: round(image.boxes[0].right * 64) for image in folder.load().images}
    assert read == {"train": 10, "val": 11, "test": 12}


def test_the_files_names_split_one_folder_of_images(folder):
    own = {"a": "train", "b": "val", "c": "test"}
    for name, split in own.items():
        folder.coco([folder.picture(name)], file=f"annotations/{split}.json")
    assert folder.splits() == folder.splits("annotations/train.json") == own


def test_a_test_set_with_withheld_labels_is_not_defect_free(folder):
    folder.coco(folder.pictures(5), file="train.json")
    folder.coco(folder.pictures(1, "hidden"), file="test.json")
    assert folder.findings()["unlabelled_split"].examples == ("images/hidden000.png",)
    assert len(folder.load().images) == 5


@pytest.mark.parametrize(
    "fields",
    [
        {"bbox": [], "segmentation": [[8, 16, 20, 20, 9, 30], [30, 40, 32, 48, 31, 41]]},
        {"bbox": [32, 48, -24, -32]},
        {"bbox": ["8", "16", "24.0", "32"], "image_id": "0", "category_id": 3.0},
    ],
)
def test_other_spellings_of_a_box_read_the_same(folder, fields):
    change(folder.coco([folder.picture("a")]), **fields)
    assert folder.boxes() == {"a": [("crack", 8, 16, 32, 48)]}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"category_id": 4}, "annotation 1: unknown category id 4"),
        ({"bbox": [1, 2, 3]}, "annotation 1: expected a 'bbox'"),
        ({"bbox": [1, 2, None, 4]}, "annotation 1: a number is missing"),
        ({"image_id": 9}, "no annotation's 'image_id'"),
    ],
)
def test_a_faulty_annotation_is_refused(folder, fields, cause):
    assert cause in change(folder.coco([folder.picture("a")]), **fields).refusal()


def test_two_images_with_one_id_are_refused(folder):
    folder.coco(folder.pictures(2)).edit(FILE, '"id": 5', '"id": 0')
    assert "the id 0 is used twice" in folder.refusal()


def test_a_damaged_file_is_refused_even_beside_a_sound_one(folder):
    folder.coco(folder.pictures(2), file="train.json").write("val.json", '{\n"images": [')
    assert "val.json, line 2: not valid JSON" in folder.refusal()
