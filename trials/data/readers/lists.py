"""Splits that are given as text files with an image on each line."""

import re
from collections.abc import Iterable

from trials.data.dataset import Finding, Split
from trials.data.findings import report
from trials.data.names import split_named, split_of, splits_by_contrast
from trials.data.readers.pairing import (
    agreement,
    ambiguous,
    are_copies,
    best,
    is_original,
    nearness,
)
from trials.data.tree import File, Tree


def find_lists(tree: Tree) -> list[tuple[Split, File]]:
    """Files like `train.txt`: those of `ImageSets/Main` if there are any."""
    files = [file for file in tree.with_suffix(".txt") if not tree.images_named(file.stem)]
    lists = [(split, file) for file in files if (split := split_named(file.stem))]
    if not lists and not any(tree.folder_splits):
        named = splits_by_contrast(file.stem for file in files)
        lists = [(named[file.stem], file) for file in files if file.stem in named]
    return [pair for pair in lists if "main" in map(str.lower, pair[1].folders[-1:])] or lists


def read_lists(
    tree: Tree, lists: Iterable[tuple[Split, File]]
) -> tuple[dict[File, set[Split]], list[Finding]]:
    splits: dict[File, set[Split]] = {}
    missing = []
    # `trainval.txt` repeats two other lists, so it only speaks for images that they leave out.
    for split, file in sorted(lists, key=lambda pair: pair[1].stem == "trainval"):
        for line_number, line in file.lines():
            images = _images_meant(tree, file, split, line)
            if not images:
                missing.append(f"{file.name}, line {line_number}: {line[:200]}")
            elif not are_copies(images):
                raise ambiguous(f"{file.path}, line {line_number}", images)
            for image in images:
                if file.stem != "trainval" or splits.get(image, set()) <= {"test"}:
                    splits.setdefault(image, set()).add(split)
    message = "Passed over {} of the split's lists for naming no image that is here."
    return splits, report("missing_image", message, missing, "line")


def _images_meant(tree: Tree, file: File, split: Split, line: str) -> list[File]:
    reference = line.strip("\"'")
    if not tree.images_named(reference):
        # Some lists follow the image with its label file, or with a flag.
        reference = re.sub(r"\s+(\S+\.(xml|txt|json)|-?[01])$", "", line)
    return best(
        tree.images_at(reference),
        is_original,
        agreement(reference),
        nearness(file),
        lambda image: split_of(image.folders) == split,
    )
