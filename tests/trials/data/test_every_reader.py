"""One contract, run over every format."""

import shutil

import numpy as np
import pytest
from PIL import Image


def truth(pictures):
    return {picture.name: picture.boxes for picture in pictures}


def label_files(folder):
    return [p for p in folder.root.rglob("*") if p.suffix in (".txt", ".xml", ".json", ".yaml")]


@pytest.mark.parametrize("seed", range(5))
def test_random_boxes_come_back_as_written(folder, write, seed):
    folder.random = np.random.default_rng(seed)
    pictures = folder.pictures(12, prefix="tôle n°1.")
    assert write(pictures).boxes() == truth(pictures)


def test_files_saved_on_windows_read_the_same(folder, write):
    clean = write(folder.pictures(8)).load()
    for path in label_files(folder):
        content = path.read_bytes().replace(b"\n", b" \r\n\r\n")
        content = content.replace(b" 0.", b"\t0.")
        path.unlink()
        path.with_suffix(path.suffix.upper()).write_bytes(b"\xef\xbb\xbf" + content)
    for path in list(folder.root.rglob("*.png")):
        path.rename(path.with_suffix(".PNG"))
    assert folder.load().digest == clean.digest


def test_litter_is_ignored(folder, write):
    clean = write(folder.pictures(8)).load()
    for path in [p for p in folder.root.rglob("*") if p.is_file()]:
        name = path.relative_to(folder.root)
        folder.write(name.with_name(f"._{path.name}"), b"\0\5\x16\7")
        for copy in ("__MACOSX", ".ipynb_checkpoints", "runs/detect/predict"):
            folder.write(copy / name, path.read_bytes())
        folder.write(f"{name}~", "old")
    folder.write("images/Thumbs.db", b"\0")
    folder.write("README.txt", "3 classes, 8 images")
    again = folder.load()
    assert (again.digest, again.findings) == (clean.digest, clean.findings)


def test_one_file_name_in_several_folders_keeps_its_own_boxes(folder, write):
    pictures = folder.pictures(4, "coil 1/") + folder.pictures(4, "coil 2/")
    assert write(pictures).boxes() == truth(pictures)


def test_labels_of_a_lost_image_do_not_move_to_its_namesake(folder, write):
    pictures = folder.pictures(4, "a/") + folder.pictures(4, "b/")
    write(pictures)
    (folder.root / "images/a/001.png").unlink()
    assert folder.boxes() == truth(pictures[:1] + pictures[2:])
    assert "a/001" in folder.findings()["missing_image"].examples[0]


def test_accents_match_however_the_system_encodes_them(folder, write):
    write([folder.picture("t\u00f4le")])
    (folder.root / "images/t\u00f4le.png").rename(folder.root / "images/to\u0302le.png")
    assert list(folder.boxes().values()) == [[("crack", 8, 16, 32, 48)]]


def test_boxes_belong_to_the_upright_image(folder, write):
    picture = folder.picture("a", pixels=folder.surface(80, 50))
    upright = write([picture]).load()
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(picture.pixels)).save(folder.root / "images/a.png", exif=exif)
    assert folder.load().digest == upright.digest


def test_images_without_labels_are_defect_free_and_counted(folder, write):
    write([folder.picture("a")]).write("images/clean.png", folder.surface())
    assert folder.boxes()["clean"] == []
    assert "1 image without boxes" in folder.findings()["defect_free"].message


def test_masks_and_previews_are_not_taken_for_clean_surfaces(folder, write):
    pictures = folder.pictures(3, "missing_hole_")
    write(pictures)
    for picture in pictures:
        for name in ("SegmentationClass/{}.png", "rotation/{}.png", "images/{}_mask.png"):
            folder.write(name.format(picture.name), folder.surface())
    assert folder.boxes() == truth(pictures)
    assert "9 images" in folder.findings()["by_product"].message


def test_a_damaged_image_is_named_and_left_out(folder, write):
    write(folder.pictures(3))
    path = folder.root / "images/p001.png"
    path.write_bytes(path.read_bytes()[:200])
    assert set(folder.boxes()) == {"p000", "p002"}
    assert folder.findings()["unreadable_image"].examples == ("images/p001.png",)


def test_boxes_are_cleaned_and_each_change_is_reported(folder, write):
    good, flat, over = ("crack", 8, 16, 32, 48), ("crack", 5, 5, 5, 9), ("crack", 40, 40, 72, 60)
    write([folder.picture("a", good, good, flat, over)])
    assert folder.boxes() == {"a": [good, ("crack", 40, 40, 64, 60)]}
    assert {"repeated_box", "empty_box", "clipped_box"} <= folder.findings().keys()


def test_too_many_boxes_are_refused(folder, write):
    write([folder.picture("a", *[("crack", 1, 1, 9, 9)] * 5001)])
    assert "limit of 5,000 boxes" in folder.refusal()


def test_a_zip_reads_as_its_folder_and_nothing_is_written_beside_either(folder, write, tmp_path):
    write(folder.pictures(8))
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path, folder.root.name)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    zipped, plain = folder.load(archive), folder.load()
    assert (zipped.name, zipped.digest) == ("set", plain.digest)
    assert [image.name for image in zipped.images] == [image.name for image in plain.images]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_label_file_stands_for_its_dataset(folder, write):
    pictures = folder.pictures(5)
    write(pictures)
    assert all(folder.boxes(path) == truth(pictures) for path in label_files(folder))


def test_the_digest_notices_a_changed_pixel_or_box(folder, write):
    pictures = folder.pictures(5)
    digests = [write(pictures).load().digest]
    pictures[1].pixels[0, 0] ^= 1
    digests.append(write(pictures).load().digest)
    pictures[1].boxes[0] = (pictures[1].boxes[0][0], 1, 2, 3, 4)
    digests.append(write(pictures).load().digest)
    assert len(set(digests)) == 3


@pytest.mark.parametrize("format", ["voc", "coco", "labelme"])
def test_an_image_resized_after_labelling_is_refused(folder, format):
    getattr(folder, format)([folder.picture("a")]).write("images/a.png", folder.surface(32, 32))
    assert "the size is given as 64×64, but images/a.png is 32×32" in folder.refusal()


@pytest.mark.parametrize("format", ["voc", "coco", "labelme"])
def test_fractions_where_pixels_belong_are_refused(folder, format):
    getattr(folder, format)([folder.picture("a", ("crack", 0.1, 0.2, 0.5, 0.6))])
    assert "fractions from 0 to 1" in folder.refusal()


def test_boxes_saved_in_another_format_are_not_lost(folder):
    folder.voc(folder.pictures(5)).yolo([folder.picture("toggled")])
    assert "labels/toggled.txt: these are yolo labels" in folder.refusal()


def test_of_two_complete_formats_the_main_file_picks_one(folder):
    pictures = folder.pictures(5)
    folder.voc(pictures).yolo(pictures)
    assert "several_formats" in folder.findings()
    assert (folder.load().format, folder.load("Annotations/p001.xml").format) == ("yolo", "voc")


def test_wrong_paths_are_told_apart(folder):
    assert "no such file or folder" in folder.refusal()
    folder.write("images/a.png", folder.surface())
    assert "but no YOLO, Pascal VOC, COCO or LabelMe labels" in folder.refusal()
    assert "not a dataset" in folder.refusal("images/a.png")


def test_an_unlabelled_copy_of_a_defect_is_not_a_clean_surface(folder, write):
    picture = folder.picture("a")
    write([picture]).write("images/a - Copy.png", picture.pixels)
    assert folder.boxes() == truth([picture])
    assert folder.findings()["unlabelled_copy"].examples == ("images/a - Copy.png",)


def test_an_image_renamed_after_labelling_is_warned_of(folder, write):
    write(folder.pictures(3))
    (folder.root / "images/p001.png").rename(folder.root / "images/new.png")
    assert "counts as defect-free" in folder.findings()["missing_image"].message


def test_folders_that_differ_only_in_a_splits_name_give_the_split(folder, write):
    own = {"a": "train", "b": "val", "c": "test"}
    write([folder.picture(f"steel_{split}/{name}") for name, split in own.items()])
    assert folder.splits() == own


def test_lists_that_differ_only_in_a_splits_name_give_the_split(folder, write):
    own = {"a": "train", "b": "val", "c": "test"}
    write([folder.picture(name) for name in own])
    for name, split in own.items():
        folder.write(f"steel_{split}.txt", f"/content/darknet/data/obj/{name}.png")
    assert folder.splits() == own


def test_folders_named_after_material_tests_are_no_split(folder, write):
    write(folder.pictures(10, "bend_test/") + folder.pictures(10, "tensile_test/"))
    assert len(folder.load().part("train")) == 14


def test_a_namesake_with_boxes_in_another_format_is_not_defect_free(folder):
    folder.voc(folder.pictures(3, ""), "VOC/images", "VOC/xml")
    folder.yolo([folder.picture("001")], "YOLO/images", "YOLO/labels")
    assert "YOLO/images/001" not in folder.boxes()
    assert folder.findings()["labelled_elsewhere"].examples == ("YOLO/images/001.png",)


def test_choosing_a_format_leaves_out_what_only_another_labels(folder):
    folder.voc(folder.pictures(3)[1:]).yolo([folder.picture("a")])
    assert set(folder.boxes("data.yaml")) == {"a"}


def test_choosing_a_format_passes_over_files_that_only_look_like_labels(folder):
    folder.yolo([folder.picture("a")]).write("images/clean.png", folder.surface())
    folder.write("images/clean.xml", "<camera/>")
    assert set(folder.boxes("data.yaml")) == {"a", "clean"}
