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


def test_one_splits_file_stands_for_the_other_splits_folders(folder):
    for name, part in zip("abc", ("train", "valid", "test"), strict=True):
        folder.coco([folder.picture(name)], part, f"{part}/_annotations.coco.json")
    assert folder.splits("train/_annotations.coco.json") == {"a": "train", "b": "val", "c": "test"}


def test_images_of_a_file_that_was_not_chosen_are_not_defect_free(folder):
    folder.coco([folder.picture("a")], file="monday.json")
    folder.coco([folder.picture("b")], file="tuesday.json")
    assert set(folder.boxes()) == {"a", "b"}
    assert set(folder.boxes("monday.json")) == {"a"}


def test_a_test_file_without_an_annotations_key_withholds_its_labels(folder):
    folder.coco(folder.pictures(5)).write("images/hidden.png", folder.surface())
    folder.write("test.json", {"images": [{"id": 1, "file_name": "hidden.png"}]})
    assert set(folder.boxes()) == {f"p00{index}" for index in range(5)}


def test_paths_saved_as_urls_find_their_images(folder):
    folder.coco([folder.picture("a b"), folder.picture("c%20d")])
    folder.edit(FILE, "a b.png", "/data/local-files/?d=line/a%20b.png")
    assert folder.boxes() == {name: [("crack", 8, 16, 32, 48)] for name in ("a b", "c%20d")}


@pytest.mark.parametrize("name", ["null", '""'])
def test_a_category_without_a_name_is_refused_if_it_has_boxes(folder, name):
    folder.coco([folder.picture("a")]).edit(FILE, '"unused"', name)
    assert folder.load().classes == ("crack",)
    folder.edit(FILE, '"crack"', name)
    assert "annotation 1: its category, of id 3, has no 'name'" in folder.refusal()
