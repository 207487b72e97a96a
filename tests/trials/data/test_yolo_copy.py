import numpy as np
import pytest
import yaml
from PIL import Image

from search_spaces.errors import UserError
from trials.data.yolo_copy import write_yolo


def test_the_copy_reads_back_with_the_same_boxes_and_split(folder, other_folder):
    original = folder.voc(folder.pictures(10, "a/") + folder.pictures(10, "b/")).load()
    write_yolo(original, other_folder.root)

    def content(each):
        images = each.load().images
        boxes = each.boxes().values()
        return sorted((i.path.read_bytes(), i.split, b) for i, b in zip(images, boxes, strict=True))

    assert content(other_folder) == content(folder)


def test_class_names_stay_text_for_ultralytics_yaml_reader(folder, other_folder):
    names = ["#1: é", "010", "no"]
    folder.voc([folder.picture("a", *((name, 1, 1, 9, 9) for name in names))])
    settings = yaml.safe_load(write_yolo(folder.load(), other_folder.root).read_bytes())
    assert settings["names"] == dict(enumerate(names))


def test_a_turned_photograph_is_written_upright(folder, other_folder):
    picture = folder.picture("a", pixels=folder.surface(80, 50))
    exif = Image.Exif()
    exif[274] = 6
    folder.voc([picture])
    Image.fromarray(np.rot90(picture.pixels)).save(folder.root / "images/a.png", exif=exif)
    write_yolo(folder.load(), other_folder.root)
    with Image.open(other_folder.root / "images/train/a.png") as copy:
        assert np.array_equal(copy.convert("L"), picture.pixels)


def test_a_folder_that_holds_something_is_left_alone(folder, other_folder):
    notes = other_folder.write("data.yaml", "mine")
    with pytest.raises(UserError, match="not an empty folder"):
        write_yolo(folder.voc(folder.pictures(2)).load(), other_folder.root)
    assert list(other_folder.root.iterdir()) == [notes]
    assert notes.read_text() == "mine"


def test_a_failed_copy_leaves_nothing_behind(folder, other_folder):
    dataset = folder.voc(folder.pictures(3)).load()
    dataset.images[-1].path.unlink()
    with pytest.raises(UserError):
        write_yolo(dataset, other_folder.root)
    assert not other_folder.root.exists()
