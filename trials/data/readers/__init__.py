"""Recognise a dataset's format and read it. A new format is one module, listed in `READERS`."""

from contextlib import nullcontext, suppress

from search_spaces.errors import UserError
from trials.data.dataset import Finding, Split
from trials.data.findings import report
from trials.data.names import splits_by_contrast
from trials.data.readers import coco, labelme, voc, yolo
from trials.data.readers.labels import Reader, Reading
from trials.data.readers.lists import find_lists, read_lists
from trials.data.tree import File, Tree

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
        if other is not chosen:
            _check_other_format(tree, chosen, reading, other, stems[other], bool(asked))
    if reading.splits is None:
        splits, findings = read_lists(tree, find_lists(tree))
        reading.splits = splits or _splits_of_folders(tree) or None
        reading.findings += findings
    return chosen.format, reading


def _splits_of_folders(tree: Tree) -> dict[File, set[Split]]:
    """The split of folders like `steel_train`, unless there are plain ones like `train`."""
    if any(tree.folder_splits):
        return {}
    named = splits_by_contrast(name for image in tree.images for name in image.folders)
    return {i: {named[name]} for i in tree.images for name in i.folders if name in named}


def _no_labels(tree: Tree) -> UserError:
    for file in tree.with_suffix(".json"):
        tree.json(file)  # If one is damaged, that is the likelier cause.
    return UserError(
        f"{tree.root}: found {len(tree.images):,} images, but no YOLO, Pascal VOC, COCO or "
        "LabelMe labels for them. Give the folder that holds both images and labels."
    )


def _check_other_format(
    tree: Tree, chosen: Reader, reading: Reading, other: Reader, stems: set[str], asked: bool
) -> None:
    """Never count as defect-free an image whose boxes were saved in another format."""
    read = {image.stem for image in reading.labels}
    rest = set(tree.images) - reading.labels.keys() - reading.left_out
    theirs = {}
    if any(image.stem in stems for image in rest):
        # Naming a file is also the way past others that only look like labels.
        with suppress(UserError) if asked else nullcontext():
            theirs = other.read(tree).labels
    boxed = sorted(image for image in rest & theirs.keys() if theirs[image].marks)
    for image in boxed:
        # A namesake is likely the same picture, in a second copy of the dataset.
        if not asked and image.stem not in read:
            raise UserError(
                f"{theirs[image].source.path}: these are {other.format} labels, but most images "
                f"have {chosen.format} labels and {image.name} has none. Save all in one format."
            )
    reading.left_out.update(boxed)
    message = f"Left out {{}} with {other.format} labels but no {chosen.format} ones."
    reading.findings += report("labelled_elsewhere", message, (image.name for image in boxed))
    if stems & read and not asked:
        message = (
            f"The folder has both {chosen.format} and {other.format} labels, and the "
            f"{chosen.format} ones were read. To read the others, give one of their files."
        )
        reading.findings.append(Finding("several_formats", message))
