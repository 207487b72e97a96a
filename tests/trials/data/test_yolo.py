import shutil

import pytest

OWN = {"a": "train", "b": "val", "c": "test"}


def three_splits(folder, images, labels, settings):
    for name, part in zip("abc", ("train", "valid", "test"), strict=True):
        folder.yolo([folder.picture(name)], images.format(part), labels.format(part), settings)
    return folder


@pytest.mark.parametrize("layout", ["{}/KIND", "KIND/{}", "set 1/KIND/{}"])
@pytest.mark.parametrize(
    "settings",
    [
        "",
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images",
        "path: C:\\My data\ntrain: images\\train\nval: images\\val\ntest:",
        "train: [/content/drive/train/images/]\nval: /nowhere",
    ],
)
def test_split_folders_are_found_wherever_the_settings_point(folder, layout, settings):
    three_splits(
        folder, layout.replace("KIND", "images"), layout.replace("KIND", "labels"), settings
    )
    assert folder.splits() == folder.splits("data.yaml") == OWN


def test_settings_outrank_the_folders_names(folder):
    three_splits(
        folder,
        "images/{}",
        "labels/{}",
        "train: images/train\nval: images/test\ntest: images/valid",
    )
    assert folder.splits() == {"a": "train", "b": "test", "c": "val"}


@pytest.mark.parametrize("settings", ["", "train: /x/train.txt\nval: val.txt\ntest: ./test.txt"])
def test_list_files_give_the_split(folder, settings):
    folder.yolo([folder.picture(name) for name in "abcd"], settings=settings)
    folder.write("train.txt", "D:\\old pc\\images\\A.PNG\r\ngone.png")
    folder.write("val.txt", "\n./images/b.png\n")
    folder.write("test.txt", "/home/me/images/c.png")
    assert folder.splits() == OWN
    assert folder.findings()["unlisted"].examples == ("images/d.png",)
    assert folder.findings()["missing_image"].examples == ("train.txt, line 2: gone.png",)


def test_settings_kept_elsewhere_lead_to_the_data(folder, other_folder):
    three_splits(folder, "images/{}", "labels/{}", "")
    settings = f"path: ../{folder.root.name}\ntrain: images/train\nval: images/valid\nnames: [pit]"
    other_folder.write("line.yaml", settings)
    assert other_folder.splits("line.yaml") == OWN
    assert other_folder.load("line.yaml").classes == ("pit",)


def test_a_copied_dataset_is_read_and_not_its_original(folder, other_folder):
    three_splits(folder, "{}/images", "{}/labels", f"train: '{folder.root}/train/images'")
    shutil.copytree(folder.root, other_folder.root)
    assert other_folder.load("data.yaml").root == other_folder.root


def test_a_path_with_two_readings_is_refused(folder):
    for line in ("line1", "line2"):
        folder.yolo([folder.picture(line)], f"{line}/train", f"{line}/train", "train: /old/train")
    assert "could mean line1/train or line2/train" in folder.refusal()


def test_names_come_from_a_list_or_else_are_the_ids(folder):
    folder.yolo([folder.picture("a", ("oil spot", 1, 1, 9, 9))], ".", ".")
    (folder.root / "data.yaml").unlink()
    assert folder.load().classes == ("1",)
    folder.write("classes.txt", "pit\r\n\r\ndent\r\n")
    assert folder.boxes() == {"a": [("dent", 1, 1, 9, 9)]}


def test_keypoints_are_not_taken_for_a_polygon(folder):
    folder.yolo([folder.picture("a")], settings="kpt_shape: [1, 2]")
    folder.edit("labels/a.txt", "\n", " 0.9 0.9\n")
    assert folder.boxes() == {"a": [("crack", 8, 16, 32, 48)]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 32 20 10 12", "pixel values"),
        ("3 .5 .5 .1 .1", "unknown class id 3"),
        ("-1 .5 .5 .1 .1", "not a whole number"),
        ("0 0,5 0,5 0,1 0,1", "with a point"),
        ("0 .5 .5 nan .1", "'nan' is not a number"),
        ("0 .5 .5 .1", "found 4 values"),
        ("0 .5 .5 .1 .1 .97", "found 6 values"),
        ("0 .5 .5 -.1 .1", "negative"),
    ],
)
def test_a_doubtful_line_is_refused_with_its_place_and_cause(folder, line, cause):
    folder.yolo([folder.picture("a")]).edit("labels/a.txt", "\n", f"\n\n{line}\n")
    message = folder.refusal()
    assert "labels/a.txt, line 3: " in message
    assert cause in message


def test_a_class_count_that_disagrees_with_the_names_is_refused(folder):
    assert (
        "3 names, but 'nc' is 4" in folder.yolo([folder.picture("a")], settings="nc: 4").refusal()
    )


@pytest.mark.parametrize("key", ["path", "train", "nc"])
def test_a_nested_value_is_refused_without_spelling_it_out(folder, key):
    folder.yolo([folder.picture("a")], settings=f"val: x\nlist: &a [x, x]\n{key}: [*a, *a]")
    assert f"key '{key}': expected" in folder.refusal()


def test_a_download_key_is_never_run(folder, tmp_path):
    mark = tmp_path / "ran"
    settings = f"train: missing\ndownload: |\n  open({str(mark)!r}, 'w')"
    assert folder.yolo([folder.picture("a")], settings=settings).load("data.yaml").images
    assert not mark.exists()


def test_an_inner_export_that_numbers_its_classes_differently_is_refused(folder):
    folder.yolo([folder.picture("a")]).write("yolov5/data/coco.yaml", "names: [person]")
    assert folder.load().images
    folder.yolo([folder.picture("b")], "more/images", "more/labels")
    folder.write("more/data.yaml", "names: [oil spot, crack]")
    assert "describe the data differently" in folder.refusal()


def test_settings_that_contradict_the_tools_list_of_names_are_refused(folder):
    folder.yolo([folder.picture("a")]).write("labels/classes.txt", "crack\noil spot")
    assert folder.load().images
    folder.write("labels/classes.txt", "oil spot\ncrack")
    assert "classes.txt gives 'oil spot' the id 0, but data.yaml" in folder.refusal()
    assert folder.boxes("data.yaml") == {"a": [("crack", 8, 16, 32, 48)]}
