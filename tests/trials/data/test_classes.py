import shlex

import pytest


def with_classes(folder, *names):
    return folder.voc([folder.picture(str(i), (name, 1, 1, 9, 9)) for i, name in enumerate(names)])


@pytest.mark.parametrize(
    "names", [("10_yaozhe", "10_yaozhed"), ("Oil Spot", "oil_spot"), ("scratch", "scrach")]
)
def test_the_suggested_rename_merges_near_identical_names(folder, names):
    message = with_classes(folder, *names).findings()["similar_classes"].message
    rename = shlex.split(message.partition("--rename")[2])
    assert len(folder.load(rename=tuple(rename)).classes) == 1


def test_names_that_differ_on_purpose_are_left_alone(folder):
    with_classes(folder, "type 1", "type 2", "grade A", "grade B", "oil_spot", "silk_spot")
    assert "similar_classes" not in folder.findings()


def test_renaming_merges_and_drops_without_moving_other_classes(folder):
    boxes = [("crack", 1, 1, 9, 9), ("oil spot", 2, 2, 9, 9), ("écaille & <rust>", 3, 3, 9, 9)]
    folder.yolo([folder.picture("a", *boxes)])
    rename = ("crack=écaille & <rust>",)
    assert folder.load(rename=rename).classes == ("oil spot", "écaille & <rust>")
    assert folder.boxes(rename=("crack=", "oil spot=oil")) == {"a": [("oil", 2, 2, 9, 9), boxes[2]]}


@pytest.mark.parametrize(
    ("rename", "cause"),
    [(("pits=x",), "There are: 'pit'"), (("pit",), "OLD=NEW"), (("pit=a", "pit=b"), "two new")],
)
def test_a_faulty_rename_is_refused(folder, rename, cause):
    assert cause in with_classes(folder, "pit").refusal(rename=rename)
