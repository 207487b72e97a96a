"""COCO: one JSON file for a whole dataset, or for each of its splits."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from search_spaces.errors import UserError
from trials.data.dataset import Finding, Split
from trials.data.findings import report
from trials.data.names import path_parts, split_in, split_of, subject
from trials.data.readers.json_files import documents, points, records
from trials.data.readers.labels import (
    Corners,
    Labels,
    Mark,
    Reader,
    Reading,
    check_box_count,
    enclosing,
    number,
    stated_size,
)
from trials.data.readers.pairing import (
    Pairing,
    agreement,
    best,
    is_in_image_folder,
    is_original,
    nearness,
)
from trials.data.tree import File, Tree

type Record = dict[str, Any]

# Files of COCO's other tasks, which lie beside those with the boxes.
_OTHER_TASKS = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")


def _all_files(tree: Tree, strict: bool) -> dict[File, Record]:
    return {
        file: document
        for file, document in documents(tree, strict)
        if isinstance(document.get("images"), list)
        and ("annotations" in document or _split(file) in ("val", "test"))
    }


def _files(tree: Tree, strict: bool) -> dict[File, Record]:
    """Those to be read."""
    found = _all_files(tree, strict)
    if tree.main in found:
        # One split's file stands for its siblings too, but not for another version of itself.
        kin = {_without_split(tree.main)} if _split(tree.main) else set()
        return {f: doc for f, doc in found.items() if f == tree.main or _without_split(f) in kin}
    return {f: doc for f, doc in found.items() if not f.stem.startswith(_OTHER_TASKS)} or found


def _split(file: File) -> Split | None:
    return split_in(file.stem) or split_of(file.folders)


def _without_split(file: File) -> tuple[str, ...]:
    return tuple(word for word in subject((*file.folders, file.stem)) if word != _split(file))


def _labelled_stems(tree: Tree) -> set[str]:
    return {
        "".join(path_parts(str(image.get("file_name")))[-1:]).rsplit(".", 1)[0]
        for document in _files(tree, strict=False).values()
        for image in document["images"]
        if isinstance(image, dict)
    }


def _read(tree: Tree) -> Reading:
    pairing = Pairing(tree)
    classes: dict[str, None] = {}
    splits: dict[File, set[Split]] = defaultdict(set)
    findings: list[Finding] = []
    files = _files(tree, strict=True)
    # `trainval.json` repeats two other files, so it only speaks for images that they leave out.
    for file in sorted(files, key=lambda file: "trainval" in file.stem):
        document, split = files[file], _split(file)
        if split in ("val", "test") and not document.get("annotations"):
            # Its labels are withheld, so its images are not known to be free of defects.
            for image in _listed(tree, file, document):
                splits[image].add(split)
            continue
        names = _class_names(document, file)
        for reference, labels in _labels(document, file, names, findings):
            paired = pairing.add(
                labels, _candidates(tree, file, reference), f"{file.name}, image {reference!r}"
            )
            if paired and split and not ("trainval" in file.stem and splits[paired] - {"test"}):
                splits[paired].add(split)
        classes |= dict.fromkeys(names.values())
    paired_labels, copies, about_pairs = pairing.finish()
    unread = {f: doc for f, doc in _all_files(tree, strict=False).items() if f not in files}
    theirs = {image for f, doc in unread.items() for image in _listed(tree, f, doc)}
    theirs -= {*paired_labels, *splits, *copies}
    message = "Left out {} listed only in COCO files that were not read."
    findings += report("labelled_elsewhere", message, sorted(image.name for image in theirs))
    placed = {split for sides in splits.values() for split in sides}
    for image in tree.images:  # Some tools list only the images that have boxes.
        if image not in splits and (folder := split_of(image.folders)) and folder in placed:
            splits[image].add(folder)
    # Exports often declare a placeholder or a parent category that no box has.
    used = {mark.class_name for each in paired_labels.values() for mark in each.marks}
    in_use = [name for name in classes if name in used]
    left_out = copies | theirs
    return Reading(paired_labels, in_use, dict(splits) or None, left_out, findings + about_pairs)


def _listed(tree: Tree, file: File, document: Record) -> Iterator[File]:
    for _, record in records(document, "images", file):
        yield from _candidates(tree, file, str(record.get("file_name")))


def _candidates(tree: Tree, file: File, reference: str) -> list[File]:
    split, images = _split(file), tree.images_at(reference)
    merit = agreement(reference)
    own_side = [image for image in images if split in (None, split_of(image.folders))]
    if split and not own_side and tree.has_namesakes and split in tree.folder_splits:
        # The split has its own folder, so a namesake in another split's is another image.
        images = [i for i in images if not split_of(i.folders) or merit(i) >= 4 * len(i.folders)]
    return best(
        own_side or images,
        is_original,
        lambda image: image.folders[: len(file.folders)] == file.folders and merit(image) > 1,
        merit,
        nearness(file),
        lambda image: len(set(subject(image.folders)) & set(subject((file.stem,)))),
        is_in_image_folder,
    )


def _key(value: object) -> str:
    """Ids match whether they are written as 7, 7.0 or "7"."""
    return str(value).strip().removesuffix(".0")


def _by_id(document: Record, key: str, file: File) -> dict[str, Record]:
    by_id: dict[str, Record] = {}
    for position, record in records(document, key, file):
        if record.get("id") is None:
            raise UserError(f"{file.path}, entry {position} of '{key}': it has no 'id'.")
        if by_id.setdefault(_key(record["id"]), record) != record:
            raise UserError(
                f"{file.path}, entry {position} of '{key}': the id {record['id']} is used twice."
            )
    return by_id


def _class_names(document: Record, file: File) -> dict[str, str]:
    categories = _by_id(document, "categories", file)
    in_order = sorted(categories, key=lambda key: (len(key), key))
    names = {key: categories[key].get("name") for key in in_order}
    return {key: "" if name is None else str(name).strip() for key, name in names.items()}


def _labels(
    document: Record, file: File, names: dict[str, str], findings: list[Finding]
) -> Iterator[tuple[str, Labels]]:
    images = _by_id(document, "images", file)
    marks: dict[str, list[Mark]] = {key: [] for key in images}
    crowds, orphans = [], []
    for position, record in records(document, "annotations", file):
        where = f"annotation {position}" + (f" (id {record['id']})" if "id" in record else "")
        place = f"{file.path}, {where}"
        image, category = _key(record.get("image_id")), _key(record.get("category_id"))
        if category not in names:
            raise UserError(f"{place}: unknown category id {category}; 'categories' lacks it.")
        if not names[category]:
            raise UserError(f"{place}: its category, of id {category}, has no 'name'.")
        if image not in marks:
            orphans.append(f"{file.name}, {where}")
            continue
        if record.get("iscrowd") in (1, "1"):
            crowds.append(f"{file.name}, {where}")
        marks[image].append(Mark(names[category], _corners(record, place), where))
        check_box_count(len(marks[image]), place)
    if orphans and not any(marks.values()):
        raise UserError(f"{file.path}: no annotation's 'image_id' is the id of one of 'images'.")
    message = "Left out {} whose image id is not among the file's images."
    findings += report("missing_image", message, orphans, "annotation")
    message = "Kept {} marked 'iscrowd', each as one defect."
    findings += report("crowd", message, crowds, "annotation")
    for key, record in images.items():
        where = f"image id {key}"
        if not record.get("file_name"):
            raise UserError(f"{file.path}, {where}: it has no 'file_name'.")
        size = stated_size(record.get("width"), record.get("height"), f"{file.path}, {where}")
        yield str(record["file_name"]), Labels(file, tuple(marks[key]), size=size, size_place=where)


def _corners(record: Record, place: str) -> Corners:
    box, outline = record.get("bbox"), record.get("segmentation")
    if isinstance(box, list) and len(box) == 4:
        x, y, width, height = (number(value, place) for value in box)
        if (width and height) or not (outline and isinstance(outline, list)):
            # A box that was dragged up or to the left is saved with a negative size.
            return enclosing([x, y, x + width, y + height])
    elif box or not (outline and isinstance(outline, list)):
        raise UserError(f"{place}: expected a 'bbox' of [x, y, width, height], or a polygon.")
    return enclosing(points(outline, place))


READER = Reader("coco", (".json",), _labelled_stems, _read)
