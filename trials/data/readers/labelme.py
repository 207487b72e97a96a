"""LabelMe: a JSON file per image, with shapes of several kinds. Each becomes the box around it."""

import base64
import hashlib
import json
import math
from typing import Any

from search_spaces.errors import UserError
from trials.data.findings import refuse, report
from trials.data.limits import MAX_JSON_BYTES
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
from trials.files import cache_root, replacing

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
                reference = str(document.get("imagePath") or "")
                if document.get("imageData") and not pairing.candidates(file, reference):
                    image = _embedded_image(file)
                    tree.add_image(image)
                    pairing.add(labels, [image], file.name)
                else:
                    pairing.add_file(labels, reference)
            elif tree.images_with_stem(file.stem):
                raise UserError(f"{file.path}: not a LabelMe file, as it has no 'shapes'.")
        except UserError as error:
            faults.append(str(error))
    refuse(faults)
    paired, copies, findings = pairing.finish()
    message = "Passed over {} labelled __ignore__ or _background_."
    findings += report("ignored_shape", message, ignored, "shape")
    return Reading(paired, left_out=copies, findings=findings)


def _embedded_image(file: File) -> File:
    """Put the image that the file carries into the cache."""
    try:
        content = base64.b64decode(json.loads(file.content(MAX_JSON_BYTES))["imageData"])
    except ValueError, TypeError:
        raise UserError(
            f"{file.path}: its image is not here, and 'imageData' is damaged."
        ) from None
    suffix = ".jpg" if content.startswith(b"\xff\xd8") else ".png"
    path = cache_root() / "embedded" / (hashlib.sha256(content).hexdigest()[:32] + suffix)
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return File.at(path, file.folders, file.path.stem + suffix)


def _labels(file: File, document: dict[str, Any], ignored: list[str]) -> Labels:
    marks: list[Mark] = []
    for position, shape in records(document, "shapes", file):
        check_box_count(position, file.path)
        place = f"{file.path}, shape {position}"
        name = "" if shape.get("label") is None else str(shape["label"]).strip()
        if not name:
            raise UserError(f"{place}: it has no 'label'.")
        if name in _NOT_CLASSES:
            ignored.append(f"{file.name}, shape {position}")
            continue
        marks.append(Mark(name, _corners(shape, place), f"shape {position}"))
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
