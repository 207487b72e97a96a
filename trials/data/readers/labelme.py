"""LabelMe: a JSON file per image, with shapes of several kinds. Each becomes the box around it."""

import math
from typing import Any

from search_spaces.errors import UserError
from trials.data.findings import refuse, report
from trials.data.readers.json_files import documents, points, records
from trials.data.readers.labels import (
    Corners,
    Labels,
    Mark,
    Reader,
    Reading,
    check_box_count,
    enclosing,
    stated_size,
)
from trials.data.readers.pairing import Pairing
from trials.data.tree import File, Tree

# LabelMe's own converters give these names a special meaning: neither is a class.
_NOT_CLASSES = ("__ignore__", "_background_")


def _labelled_stems(tree: Tree) -> set[str]:
    return {file.stem for file, document in documents(tree, strict=False) if "shapes" in document}


def _read(tree: Tree) -> Reading:
    pairing, faults = Pairing(tree), []
    ignored: list[str] = []
    for file, document in documents(tree, strict=True):
        try:
            if "shapes" in document:
                labels = _labels(file, document, ignored)
                pairing.add_file(labels, str(document.get("imagePath") or ""))
            elif tree.images_with_stem(file.stem):
                raise UserError(f"{file.path}: not a LabelMe file, as it has no 'shapes'.")
        except UserError as error:
            faults.append(str(error))
    refuse(faults)
    paired, copies, findings = pairing.finish()
    message = "Passed over {} labelled __ignore__ or _background_."
    findings += report("ignored_shape", message, ignored, "shape")
    return Reading(paired, left_out=copies, findings=findings)


def _labels(file: File, document: dict[str, Any], ignored: list[str]) -> Labels:
    marks: list[Mark] = []
    # Shapes with one label and group id are the parts of one object.
    groups: dict[tuple[str, str], int] = {}
    for position, shape in records(document, "shapes", file):
        check_box_count(position, file.path)
        place = f"{file.path}, shape {position}"
        name = "" if shape.get("label") is None else str(shape["label"]).strip()
        if not name:
            raise UserError(f"{place}: it has no 'label'.")
        if name in _NOT_CLASSES:
            ignored.append(f"{file.name}, shape {position}")
            continue
        mark = Mark(name, _corners(shape, place), f"shape {position}")
        index = len(marks)
        if shape.get("group_id") is not None and shape.get("shape_type") != "rectangle":
            index = groups.setdefault((name, str(shape["group_id"])), index)
        if index == len(marks):
            marks.append(mark)
        else:
            joined = enclosing([*marks[index].corners, *mark.corners])
            marks[index] = marks[index]._replace(corners=joined)
    where = "keys 'imageWidth' and 'imageHeight'"
    size = stated_size(
        document.get("imageWidth"), document.get("imageHeight"), f"{file.path}, {where}"
    )
    return Labels(file, tuple(marks), size=size, size_place=where)


def _corners(shape: dict[str, Any], place: str) -> Corners:
    values = points(shape.get("points"), place)
    if shape.get("shape_type") != "circle":
        return enclosing(values)
    if len(values) != 4:
        raise UserError(f"{place}: a circle has two points, its centre and one on its edge.")
    x, y = values[:2]
    radius = math.dist(values[:2], values[2:])
    return x - radius, y - radius, x + radius, y + radius


READER = Reader("labelme", (".json",), _labelled_stems, _read)
