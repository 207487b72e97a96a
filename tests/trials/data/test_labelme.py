import base64


def test_each_kind_of_shape_becomes_the_box_around_it(folder):
    folder.write("a.png", folder.surface())
    shapes = [
        {"label": "pit", "shape_type": "circle", "points": [[20, 20], [23, 24]]},
        {"label": "pit", "points": [[1, 9], [5, 2], [7.5, 4]]},
        {"label": "crack", "shape_type": "linestrip", "points": [[30, 30], [35, 50], [40, 45]]},
        {"label": "__ignore__", "points": [[0, 0], [64, 64]]},
    ]
    folder.write("a.json", {"shapes": shapes})
    expected = [("pit", 15, 15, 25, 25), ("pit", 1, 2, 7.5, 9), ("crack", 30, 30, 40, 50)]
    assert folder.boxes() == {"a": expected}


def test_an_image_carried_in_the_file_stands_in_for_a_missing_one(folder):
    with_files = folder.labelme(folder.pictures(3)).load()
    for path in list(folder.root.rglob("*.png")):
        encoded = base64.b64encode(path.read_bytes()).decode()
        folder.edit(f"label/{path.stem}.json", '"shapes"', f'"imageData": "{encoded}", "shapes"')
        path.unlink()
    assert folder.load().digest == with_files.digest
    assert not list(folder.root.rglob("*.png"))


def test_a_shape_without_a_label_is_refused(folder):
    folder.labelme([folder.picture("a")]).edit("label/a.json", "crack", "")
    assert "a.json, shape 1: it has no 'label'" in folder.refusal()
