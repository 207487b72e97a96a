"""From the path that the user gave to the folder that holds the whole dataset."""

import glob
import os
from pathlib import Path

from search_spaces.errors import UserError
from trials.data.archive import unpack
from trials.data.dataset import Dataset
from trials.data.names import split_named, subject
from trials.data.readers import READERS
from trials.data.readers.yolo_settings import YAML_SUFFIXES, stated_root
from trials.data.tree import Tree

_INNER_FOLDERS = {(), ("train",), ("val",), ("test",), ("sets",), ("imagesets",), ("main",)}


def open_tree(given: Path) -> tuple[str, Tree]:
    """The dataset's name and files, from its folder, its main file or a zip."""
    path = Path(os.path.abspath(given.expanduser()))  # noqa: PTH100 (links must stay unresolved)
    if path.is_dir():
        return path.name, Tree(path)
    if not path.is_file():
        raise UserError(f"{given}: no such file or folder.")
    if path.suffix.lower() == ".zip":
        return path.stem, Tree(_without_wrappers(unpack(path)))
    if not any(path.suffix.lower() in reader.main_suffixes for reader in READERS):
        raise UserError(
            f"{given}: not a dataset. Give a folder, a zip, a data.yaml or a COCO JSON file."
        )
    stated = stated_root(path) if path.suffix.lower() in YAML_SUFFIXES else None
    tree = Tree(stated or (path.parent.parent if _is_one_split(path) else path.parent), path)
    # A file in `annotations/` or `ImageSets/Main/` has its images further up.
    while not tree.images and subject((tree.root.name,)) in _INNER_FOLDERS and tree.root.name:
        tree = Tree(tree.root.parent, path)
    return tree.root.name, tree


def require_outside(dataset: Dataset, output: Path) -> None:
    """Refuse to write among the user's files, where it would also be read as data next time."""
    if dataset.root and output.resolve().is_relative_to(dataset.root.resolve()):
        raise UserError(
            f"{output}: inside the dataset, which is only read. Name a place outside it."
        )


def _is_one_split(path: Path) -> bool:
    """Whether a file like `train/_annotations.coco.json` has a namesake in another split."""
    if path.suffix.lower() != ".json" or not split_named(path.parent.name):
        return False
    namesakes = path.parent.parent.glob(f"*/{glob.escape(path.name)}")
    return any(other != path and split_named(other.parent.name) for other in namesakes)


def _without_wrappers(folder: Path) -> Path:
    """Step into the lone folder that zipping a folder leaves on top."""
    content = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return _without_wrappers(content[0]) if len(content) == 1 and content[0].is_dir() else folder
