"""Check labels against their images, and turn them into boxes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from search_spaces.errors import UserError
from trials.data.by_products import find_by_products
from trials.data.dataset import Box, Finding, Split
from trials.data.findings import refuse, report
from trials.data.names import split_of
from trials.data.readers.labels import Labels, Reading
from trials.data.survey import Survey, survey_images
from trials.data.tree import File, Tree

# What is said of each kind of case, and the noun that counts it.
_FINDINGS = {
    "by_product": ("Left out {} without labels, named like masks or versions of others.", "image"),
    "unlabelled_copy": (
        "Left out {} without labels for having the same pixels as an image with boxes.",
        "image",
    ),
    "unreadable_image": ("Left out {} that could not be decoded.", "image"),
    "repeated_box": ("Dropped {} for repeating another on the same image.", "box"),
    "empty_box": ("Dropped {} with no area inside the image.", "box"),
    "clipped_box": (
        "Cut {} back to the edge of the image. If many run over, check the coordinates.",
        "box",
    ),
    "tiny_box": ("Kept {} under 2 pixels wide or high, which a detector can hardly find.", "box"),
    "dim_image": (
        "Found {} of 16 bits with no value above 4095. OpenCV keeps the high 8 bits, in training "
        "and deployment alike, which leaves them nearly black: scale them to the full range.",
        "image",
    ),
}


@dataclass(frozen=True)
class Item:
    """An image with clean boxes, before the split is settled."""

    file: File
    survey: Survey
    boxes: tuple[Box, ...]
    has_labels: bool
    given: frozenset[Split]  # The splits that the user put it in.


def clean(
    tree: Tree, reading: Reading, class_index: Mapping[str, int | None]
) -> tuple[list[Item], list[Finding]]:
    cases: dict[str, list[str]] = defaultdict(list)
    by_products = [i for i in find_by_products(tree, reading.labels) if i not in reading.left_out]
    cases["by_product"] = [image.name for image in by_products]
    images = sorted(set(tree.images) - set(by_products) - reading.left_out)
    placed = {split for splits in (reading.splits or {}).values() for split in splits}
    surveys = dict(zip(images, survey_images([image.path for image in images]), strict=True))
    marked = (surveys.get(image) for image, labels in reading.labels.items() if labels.marks)
    defective = {survey.checksum for survey in marked if survey}
    items, faults = [], []
    for image, survey in surveys.items():
        if survey is None:
            cases["unreadable_image"].append(image.name)
            continue
        labels = reading.labels.get(image)
        if labels is None and survey.checksum in defective:
            cases["unlabelled_copy"].append(image.name)
            continue
        if survey.dim:
            cases["dim_image"].append(image.name)
        try:
            boxes = _boxes(labels, image, survey, class_index, cases) if labels else ()
        except UserError as error:
            faults.append(str(error))
            continue
        given = _given(reading, image, placed)
        items.append(Item(image, survey, boxes, labels is not None, given))
    refuse(faults)
    if not items:
        raise UserError(f"{tree.root}: none of the {len(images):,} images could be decoded.")
    return items, [
        finding
        for kind, (message, noun) in _FINDINGS.items()
        for finding in report(kind, message, cases[kind], noun)
    ]


def _given(reading: Reading, image: File, placed: set[Split]) -> frozenset[Split]:
    """Lists and settings decide; a folder's name speaks for the splits that they do not place."""
    if reading.splits and image in reading.splits:
        return frozenset(reading.splits[image])
    labels = reading.labels.get(image)
    split = split_of(image.folders) or (labels and split_of(labels.source.folders))
    return frozenset([split] if split and split not in placed else [])


def _boxes(
    labels: Labels,
    image: File,
    survey: Survey,
    class_index: Mapping[str, int | None],
    cases: dict[str, list[str]],
) -> tuple[Box, ...]:
    _check_scale(labels, image, survey)
    size = (survey.width, survey.height) * 2
    boxes: dict[Box, None] = {}
    for mark in labels.marks:
        label = class_index[mark.class_name]
        if label is None:
            continue
        place = f"{labels.source.name}, {mark.place}"
        sides = list(zip(mark.corners, size, strict=True))
        pixels = [(value if labels.in_pixels else value * side, side) for value, side in sides]
        box = Box(label, *(round(min(max(0.0, value / side), 1.0), 7) for value, side in pixels))
        thinnest = min((box.right - box.left) * size[0], (box.bottom - box.top) * size[1])
        if thinnest <= 0:
            cases["empty_box"].append(place)
        elif box in boxes:
            cases["repeated_box"].append(place)
        else:
            boxes[box] = None
            if any(not -1 <= value <= side + 1 for value, side in pixels):
                cases["clipped_box"].append(place)
            if round(thinnest, 2) < 2:
                cases["tiny_box"].append(place)
    return tuple(boxes)


def _check_scale(labels: Labels, image: File, survey: Survey) -> None:
    """Refuse pixel coordinates that were not measured on this image as it is."""
    if not labels.in_pixels or not labels.marks:
        return
    path, actual = labels.source.path, (survey.width, survey.height)
    if labels.size and labels.size != actual:
        cause = "If it was resized after labelling, scale the labels too."
        if labels.size == actual[::-1] and survey.orientation in (5, 6, 7, 8):
            cause = (
                "Its EXIF tag turns it, and the boxes may have been drawn either way up. Correct "
                "the size if they fit the upright image; otherwise remove the tag."
            )
        raise UserError(
            f"{path}, {labels.size_place}: the size is given as {labels.size[0]:g}×"
            f"{labels.size[1]:g}, but {image.name} is {actual[0]}×{actual[1]}. {cause}"
        )
    values = [value for mark in labels.marks for value in mark.corners]
    if max(values) <= 1 and any(0 < value < 1 for value in values):
        raise UserError(
            f"{path}, {labels.marks[0].place}: the coordinates are fractions from 0 to 1, but "
            "this format has pixels. Multiply them by the image's width and height."
        )
