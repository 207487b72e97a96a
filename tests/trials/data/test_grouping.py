import cv2
import numpy as np
import pytest

CHANGES = {
    "identical": lambda image: image,
    "compressed": lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [1, 40])[1], 0),
    "resized": lambda image: cv2.resize(image, (90, 100)),
    "darker": lambda image: image // 2 + 20,
    "mirrored": np.fliplr,
    "turned": np.rot90,
    "zoomed": lambda image: image[2:-2, 2:-2],
}


def groups(folder, **options):
    return {image.path.stem: image.group for image in folder.load(**options).images}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_joins_its_original_and_nothing_else_does(folder, change):
    original = folder.surface(128, 128)
    copy = np.ascontiguousarray(CHANGES[change](original))
    pair = [folder.picture("a", pixels=original), folder.picture("z", pixels=copy)]
    found = groups(folder.yolo(folder.pictures(10) + pair))
    assert found["a"] == found["z"]
    assert len(set(found.values())) == 11


def test_crops_are_joined_if_they_mostly_overlap(folder):
    strip = folder.surface(200, 64)
    crops = [folder.picture(f"at{x}", pixels=strip[:, x : x + 64]) for x in (0, 15, 130)]
    found = groups(folder.yolo(crops))
    assert found["at0"] == found["at15"] != found["at130"]


def test_a_long_chain_of_crops_stays_joined_by_its_defects(folder):
    strip = folder.surface(200, 64)
    crops = [
        folder.picture(f"at{x}", ("crack", 50 - x, 9, 60 - x, 30), pixels=strip[:, x : x + 64])
        for x in range(0, 48, 4)
    ]
    found = groups(folder.yolo(crops + folder.pictures(40)))
    assert len({found[crop.name] for crop in crops}) == 1


@pytest.mark.parametrize("spacing", [10, 0])
def test_a_fixed_camera_does_not_make_all_parts_one(folder, spacing):
    view, parts = folder.surface(), []
    for index in range(30):
        x, y = 2 + index % 6 * spacing, 2 + index // 6 * spacing
        pixels = view.copy()
        pixels[y : y + 8, x : x + 8] = folder.surface(8, 8)
        parts.append(folder.picture(f"part{index}", ("crack", x, y, x + 8, y + 8), pixels=pixels))
    parts.append(folder.picture("copy", *parts[0].boxes, pixels=parts[0].pixels + 3))
    found = groups(folder.yolo(parts))
    assert found["copy"] == found["part0"]
    assert len(set(found.values())) == 30


@pytest.mark.parametrize(
    "name", ["line_mp4-{}", "photo7_tile_{}_0", "cam frame{}", "a_jpg.rf.{:032}"]
)
def test_names_of_frames_tiles_and_augmented_copies_join_them(folder, name):
    pictures = [folder.picture(name.format(index)) for index in range(3)]
    assert len(set(groups(folder.yolo(pictures + folder.pictures(5))).values())) == 6


def test_frames_of_a_single_video_are_split_with_a_warning(folder):
    folder.yolo(folder.pictures(20, "line_mp4-"))
    assert set(folder.splits().values()) == {"train", "val", "test"}
    assert "few_sources" in folder.findings()


@pytest.mark.parametrize("pattern", [r"coil(\d)", r"coil\d"])
@pytest.mark.parametrize("separator", "_/")
def test_a_pattern_keeps_each_coil_on_one_side(folder, pattern, separator):
    folder.yolo([p for coil in range(10) for p in folder.pictures(3, f"coil{coil}{separator}")])
    sides = {(image.name[:12], image.split) for image in folder.load(group=pattern).images}
    assert len(sides) == 10
    assert {split for _, split in sides} == {"train", "val", "test"}


@pytest.mark.parametrize(("pattern", "cause"), [("(", "not a regular"), ("coil", "matches no")])
def test_a_useless_pattern_is_refused(folder, pattern, cause):
    assert cause in folder.yolo(folder.pictures(2)).refusal(group=pattern)


def test_joining_by_name_is_reported(folder):
    folder.yolo(folder.pictures(2, "oil_patch_") + folder.pictures(8))
    assert "--group replaces" in folder.findings()["named_source"].message
