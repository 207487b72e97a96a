"""Recognise a dataset's format and read it. A new format is one module, listed in `READERS`."""

from search_spaces.errors import UserError
from trials.data.dataset import Finding
from trials.data.readers import coco, labelme, voc, yolo
from trials.data.readers.labels import Reader, Reading
from trials.data.readers.lists import find_lists, read_lists
from trials.data.tree import Tree

# Of formats that label equally many images, one with a `data.*` file is read, or else the first.
READERS = (coco.READER, voc.READER, labelme.READER, yolo.READER)


def read_labels(tree: Tree) -> tuple[str, Reading]:
    """The format's name, and what its files say."""
    stems = {reader: reader.labelled_stems(tree) for reader in READERS}
    present = [reader for reader in READERS if stems[reader]]
    asked = [reader for reader in present if tree.main and tree.main.suffix in reader.main_suffixes]
    if not present:
        raise _no_labels(tree)
    described = {file.suffix for file in tree.files if file.stem in ("data", "dataset")}
    chosen = max(
        asked or present,
        key=lambda reader: (len(stems[reader]), bool(described & set(reader.main_suffixes))),
    )
    reading = chosen.read(tree)
    if not reading.labels:
        raise _no_labels(tree)
    for other in present:
        if other is not chosen and not asked:
            _check_other_format(tree, chosen, reading, other, stems[other])
    if reading.splits is None:
        splits, findings = read_lists(tree, find_lists(tree))
        reading.splits = splits or None
        reading.findings += findings
    return chosen.format, reading


def _no_labels(tree: Tree) -> UserError:
    for file in tree.with_suffix(".json"):
        tree.json(file)  # If one is damaged, that is the likelier cause.
    return UserError(
        f"{tree.root}: found {len(tree.images):,} images, but no YOLO, Pascal VOC, COCO or "
        "LabelMe labels for them. Give the folder that holds both images and labels."
    )


def _check_other_format(
    tree: Tree, chosen: Reader, reading: Reading, other: Reader, stems: set[str]
) -> None:
    """Refuse to count as defect-free an image whose boxes were saved in another format."""
    read = {image.stem for image in reading.labels}
    if any(tree.images_with_stem(stem) for stem in stems - read):
        for image, labels in other.read(tree).labels.items():
            if labels.marks and image.stem not in read:
                raise UserError(
                    f"{labels.source.path}: these are {other.format} labels, but most images have "
                    f"{chosen.format} labels and {image.name} has none. Save all in one format."
                )
    if stems & read:
        message = (
            f"The folder has both {chosen.format} and {other.format} labels, and the "
            f"{chosen.format} ones were read. To read the others, give one of their files."
        )
        reading.findings.append(Finding("several_formats", message))
