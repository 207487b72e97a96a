"""YOLO: a text file per image, with a box or a polygon on each line."""

import re

from search_spaces.errors import UserError
from trials.data.dataset import Finding
from trials.data.findings import refuse
from trials.data.names import split_named
from trials.data.readers.labels import (
    Corners,
    Labels,
    Mark,
    Reader,
    Reading,
    check_box_count,
    enclosing,
    number,
)
from trials.data.readers.pairing import Pairing
from trials.data.readers.yolo_settings import (
    YAML_SUFFIXES,
    ClassNames,
    class_names,
    declared_splits,
    find_settings,
    is_name_list,
)
from trials.data.tree import File, Tree

# Tools let a box run a little over the edge. Further than this, the values are not fractions.
_OVERHANG = 0.5
_STARTS_LIKE_LABELS = re.compile(rb"\W*\d+([ \t]+[\d.]+){4}")


def _labelled_stems(tree: Tree) -> set[str]:
    return {file.stem for file in tree.with_suffix(".txt") if tree.images_named(file.stem)}


def _read(tree: Tree) -> Reading:
    settings = find_settings(tree)
    names = class_names(tree, settings)
    has_keypoints = bool(settings and settings.content.get("kpt_shape"))
    pairing, faults = Pairing(tree), []
    for file in tree.with_suffix(".txt"):
        try:
            if tree.images_named(file.stem):
                pairing.add_file(Labels(file, _marks(file, names, has_keypoints), in_pixels=False))
            elif _is_orphan(tree, file):
                pairing.add_file(Labels(file, ()))
        except UserError as error:
            faults.append(str(error))
    refuse(faults)
    labels, copies, findings = pairing.finish()
    splits = None
    if settings:
        splits, about_paths = declared_splits(tree, settings)
        findings += about_paths
    if names:
        classes = list(names.by_id.values())
    else:
        classes = sorted({m.class_name for each in labels.values() for m in each.marks}, key=int)
        message = "No data.yaml or classes.txt names the classes, so they go by their ids."
        findings.append(Finding("unnamed_classes", message))
    return Reading(labels, classes, splits, copies, findings)


def _is_orphan(tree: Tree, file: File) -> bool:
    """Whether a text file without an image holds labels, and is not a list or a read-me."""
    if is_name_list(tree, file) or split_named(file.stem):
        return False
    with file.path.open("rb") as stream:
        return bool(_STARTS_LIKE_LABELS.match(stream.read(200)))


def _marks(file: File, names: ClassNames | None, has_keypoints: bool) -> tuple[Mark, ...]:
    marks: list[Mark] = []
    for line_number, line in file.lines():
        check_box_count(len(marks) + 1, file.path)
        place = f"{file.path}, line {line_number}"
        label, *values = line.partition("#")[0].split()
        values = values[:4] if has_keypoints else values
        corners = _corners([number(value, place) for value in values], place)
        marks.append(Mark(_class_name(label, names, place), corners, f"line {line_number}"))
    return tuple(marks)


def _class_name(label: str, names: ClassNames | None, place: str) -> str:
    class_id = number(label, place)
    if class_id < 0 or not class_id.is_integer():
        raise UserError(f"{place}: the class id {label} is not a whole number from 0 up.")
    if names is None:
        return str(int(class_id))
    if class_id not in names.by_id:
        raise UserError(
            f"{place}: unknown class id {label}. {names.source.name} names the ids "
            f"{min(names.by_id, default=0)} to {max(names.by_id, default=0)}."
        )
    return names.by_id[int(class_id)]


def _corners(values: list[float], place: str) -> Corners:
    if len(values) < 4 or len(values) % 2:
        raise UserError(
            f"{place}: expected a class id, then 4 numbers for a box (centre x, centre y, width, "
            f"height) or 3 or more x y pairs for a polygon, but found {len(values) + 1} values."
        )
    worst = max(values, key=lambda value: abs(value - 0.5))
    if not -_OVERHANG <= worst <= 1 + _OVERHANG:
        raise UserError(
            f"{place}: {worst:g} is not a fraction from 0 to 1. If these are pixel values, "
            "divide them by the image's width and height."
        )
    if len(values) > 4:
        return enclosing(values)
    x, y, width, height = values
    if min(width, height) < 0:
        raise UserError(f"{place}: the box has a negative width or height.")
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


READER = Reader("yolo", (*YAML_SUFFIXES, ".txt", ".names", ".data"), _labelled_stems, _read)
