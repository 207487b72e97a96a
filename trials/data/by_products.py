"""Tell masks, previews and augmented copies from images that have no labels because they are clean.

Taken for clean surfaces, these would teach a detector to overlook the defects that they show.
"""

import re
from collections import defaultdict
from collections.abc import Collection

from trials.data.names import folded, holds_by_products
from trials.data.tree import File, Tree

_MASK_NAME = re.compile(r"(.+)[ _-](mask|gt|label|seg)")
_LABEL_FOLDER = re.compile(r"lab(el|le)s?|annotations?")
_CLEAN_FOLDER = re.compile(r"good|ok|normal|clean|neg|background|free|no.?defect")
# Cameras and scripts give names like these to unrelated images.
_COUNTER = re.compile(r"\D{0,8}\d*")


def find_by_products(tree: Tree, labelled: Collection[File]) -> list[File]:
    stems = {image.stem for image in labelled}
    places = {(image.folders, image.stem) for image in labelled}
    labelled_folders = {image.folders for image in labelled}
    by_folder = defaultdict(list)
    for image in tree.images:
        if image not in labelled:
            by_folder[image.folders].append(image)
    found = []
    for folders, images in by_folder.items():
        whole = folders not in labelled_folders and (
            holds_by_products(folders) or _mirrors(folders, images, stems)
        )
        for image in images:
            mask = _MASK_NAME.fullmatch(image.stem)
            twin = (folders, image.stem) in places
            if whole or twin or (mask and tree.images_with_stem(mask[1])):
                found.append(image)
    return sorted(found)


def _mirrors(folders: tuple[str, ...], images: list[File], labelled_stems: set[str]) -> bool:
    """Whether a folder without labels repeats the names of labelled images, and not by chance."""
    names = [folded(name) for name in folders]
    if any(map(_CLEAN_FOLDER.search, names)):
        return False
    namesakes = [image for image in images if image.stem in labelled_stems]
    if any(map(_LABEL_FOLDER.fullmatch, names)):
        return bool(namesakes)
    return sum(not _COUNTER.fullmatch(image.stem) for image in namesakes) > len(images) / 2
