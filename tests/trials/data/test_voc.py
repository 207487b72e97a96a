import pytest

BOX = [("crack", 8, 16, 32, 48)]


def test_image_sets_give_the_split(folder):
    folder.voc(
        [folder.picture(name) for name in "abc"], "VOC2007/JPEGImages", "VOC2007/Annotations"
    )
    lists = {"trainval": "a\nb", "val": "b", "test": "c", "crack_train": "c -1"}
    for name, content in lists.items():
        folder.write(f"VOC2007/ImageSets/Main/{name}.txt", content)
    folder.write("VOC2007/ImageSets/Segmentation/train.txt", "c")
    assert folder.splits() == {"a": "train", "b": "val", "c": "test"}


def test_a_files_own_name_outranks_a_stale_filename_tag(folder):
    folder.voc([folder.picture("a"), folder.picture("b", ("crack", 1, 1, 9, 9))])
    folder.edit("Annotations/a.xml", "a.png", "b.png")
    (folder.root / "Annotations/b.xml").rename(folder.root / "Annotations/0002.xml")
    assert folder.boxes() == {"a": BOX, "b": [("crack", 1, 1, 9, 9)]}


def test_namesakes_with_one_folder_of_labels_need_a_folder_tag_or_equal_content(folder):
    picture = folder.picture("a")
    folder.voc([picture], "2", "lable").write("1/a.png", folder.surface())
    assert "could mean 1/a.png or 2/a.png" in folder.refusal()
    folder.edit("lable/a.xml", "<filename>", "<folder>2</folder><filename>")
    assert folder.boxes() == {"1/a": [], "2/a": BOX}
    folder.write("1/a.png", picture.pixels)
    assert folder.boxes() == {"1/a": BOX}


def test_labels_filed_under_the_wrong_split_find_their_only_image(folder):
    folder.voc([folder.picture("a")], "train/images", "validation/annotations")
    folder.voc([folder.picture("b")], "validation/images", "validation/annotations")
    assert folder.boxes() == {"train/images/a": BOX, "validation/images/b": BOX}


def test_two_different_versions_of_the_labels_are_refused(folder):
    folder.voc([folder.picture("a")], labels="old")
    folder.voc([folder.picture("a", ("crack", 1, 1, 9, 9))], labels="new")
    assert "give different boxes for images/a.png" in folder.refusal()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<width>64", "<width>0"),
        ("<xmin>8", "<xmin>\n 8.0 "),
        ("<annotation>", '<Annotation xmlns="urn:tool"><size/>'),
        ("</name>", "</name><difficult>1</difficult><part><name>x</name><bndbox/></part>"),
    ],
)
def test_harmless_oddities_change_nothing(folder, old, new):
    folder.voc([folder.picture("a")]).edit("Annotations/a.xml", old, new)
    if "Annotation" in new:
        folder.edit("Annotations/a.xml", "</annotation>", "</Annotation>")
    assert folder.boxes() == {"a": BOX}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<xmin>8", "<xmin>eight", "a.xml, line 4: 'eight' is not a number"),
        ("<xmin>8</xmin>", "", "a.xml, line 4: this <bndbox> has no <xmin>"),
        ("crack", "", "a.xml, line 3: this <object> has no <name>"),
        ("</object>", "", "a.xml, line 5: not valid XML"),
        ("<annotation>", '<!DOCTYPE a [<!ENTITY e "x">]><annotation>&e;', "entities"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(folder, old, new, message):
    folder.voc([folder.picture("a")]).edit("Annotations/a.xml", old, new)
    assert message in folder.refusal()
