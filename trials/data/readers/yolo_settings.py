"""A YOLO dataset's class names and split, from `data.yaml` or a list of names."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from search_spaces.errors import UserError
from search_spaces.yaml_file import read_mapping
from trials.data.dataset import SPLITS, Finding, Split
from trials.data.findings import report
from trials.data.limits import MAX_TEXT_BYTES
from trials.data.names import holds_by_products, path_parts, split_in, split_named, split_of
from trials.data.readers.labels import number
from trials.data.readers.lists import read_lists
from trials.data.readers.pairing import shared_end
from trials.data.tree import File, Tree

YAML_SUFFIXES = (".yaml", ".yml")
_NAME_LISTS = {"classes", "names", "labels", "class_names", "_classes"}
_MAX_CLASSES = 10_000


class Settings(NamedTuple):
    file: File
    content: dict[Any, Any]


class ClassNames(NamedTuple):
    source: File
    by_id: dict[int, str]


def find_settings(tree: Tree) -> Settings | None:
    """The YAML file that describes the dataset: the one given, or the outermost."""
    if tree.main and tree.main.suffix in YAML_SUFFIXES:
        return _settings(tree.main)
    found = []
    for file in tree.with_suffix(*YAML_SUFFIXES):
        try:
            settings = _settings(file)
        except UserError:
            if file.stem.startswith("data") or b"names" in file.content(MAX_TEXT_BYTES):
                raise
            continue
        if {"names", "train"} & settings.content.keys() and "backbone" not in settings.content:
            found.append(settings)

    def rank(settings: Settings) -> tuple[int, bool]:
        return len(settings.file.folders), settings.file.stem != "data"

    found.sort(key=rank)
    for other in found[1:]:
        apart = other.file.folders != found[0].file.folders
        keys = ["names"] if apart else ["names", *SPLITS]
        rival = rank(other) == rank(found[0]) or (apart and _names_own_labels(tree, other))
        if rival and any(other.content.get(key) != found[0].content.get(key) for key in keys):
            raise UserError(
                f"{found[0].file.path} and {other.file.path} describe the data differently. "
                "Give the one that you mean in place of the folder."
            )
    return found[0] if found else None


def _names_own_labels(tree: Tree, settings: Settings) -> bool:
    """Whether it describes an export within the folder, and is not a training tool's example."""
    folders = settings.file.folders
    return "names" in settings.content and any(
        file.folders[: len(folders)] == folders and tree.images_named(file.stem)
        for file in tree.with_suffix(".txt")
    )


def _settings(file: File) -> Settings:
    file.content(MAX_TEXT_BYTES // 32)  # YAML is slow to parse, so its limit is lower.
    content = read_mapping(file.path)
    return Settings(file, {k.strip().lower(): v for k, v in content.items() if isinstance(k, str)})


def stated_root(path: Path) -> Path | None:
    """The folder that a YAML file's paths lead to on this computer, if they all do."""
    settings = _settings(File.at(path, (), path.name))
    base = path.parent / _base(settings)
    targets = [Path(os.path.normpath(base / ref)) for _, _, ref in _references(settings)]
    if not targets or not all(map(os.path.exists, targets)):
        return None
    tails = (Path(*targets[0].parts[start:]) for start in range(1, len(targets[0].parts)))
    if not targets[0].is_relative_to(path.parent) and any(
        (path.parent / tail).exists() for tail in tails if split_in(tail.as_posix())
    ):
        return None  # A copied dataset, whose paths still lead to the original.
    if any(target.is_file() for target in targets):
        targets = [Path(os.path.normpath(base)), *(target.parent for target in targets)]
    root = Path(os.path.commonpath(targets))
    # The labels are beside the `images` folder, not in it.
    while root != path.parent and "images" in (name.lower() for name in root.parts[-2:]):
        root = root.parent
    return root


def _path(settings: Settings, key: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise UserError(f"{settings.file.path}, key '{key}': expected a path.")
    return str(value).replace("\\", "/")


def _base(settings: Settings) -> str:
    return _path(settings, "path", settings.content.get("path") or "")


def _references(settings: Settings) -> Iterator[tuple[str, Split, str]]:
    """The key, split and path of each part of the data."""
    for key, value in settings.content.items():
        if (split := split_named(key)) and key.isalpha() and value:
            for reference in value if isinstance(value, list) else [value]:
                yield key, split, _path(settings, key, reference)


def is_name_list(tree: Tree, file: File) -> bool:
    return file.suffix in (".names", ".labels") or (
        file.suffix == ".txt" and file.stem in _NAME_LISTS and not tree.images_with_stem(file.stem)
    )


def class_names(tree: Tree, settings: Settings | None) -> ClassNames | None:
    if settings and settings.content.get("names") is not None:
        declared = ClassNames(settings.file, _declared_names(settings))
        if settings.file != tree.main:
            _check_order(declared, _name_lists(tree))
        return declared
    lists = _name_lists(tree)
    longest = max(lists, key=lambda names: len(names.by_id), default=None)
    for other in lists:
        if longest and not other.by_id.items() <= longest.by_id.items():
            raise UserError(
                f"{longest.source.path} and {other.source.path} name the classes differently."
            )
    if longest is None and settings and settings.content.get("nc"):
        count = number(settings.content["nc"], f"{settings.file.path}, key 'nc'")
        return ClassNames(settings.file, {i: str(i) for i in range(min(int(count), _MAX_CLASSES))})
    return longest


def _name_lists(tree: Tree) -> list[ClassNames]:
    return [
        ClassNames(file, dict(enumerate(filter(None, map(str.strip, file.text().splitlines())))))
        for file in tree.files
        if is_name_list(tree, file)
    ]


def _check_order(declared: ClassNames, lists: list[ClassNames]) -> None:
    """A labelling tool writes the list; a `data.yaml` typed afterwards may have another order."""
    names = set(declared.by_id.values())
    for other in lists:
        for class_id, name in other.by_id.items():
            if name in names and declared.by_id.get(class_id) != name:
                raise UserError(
                    f"{other.source.path} gives {name!r} the id {class_id}, but "
                    f"{declared.source.name} gives it another. Correct the YAML file or, if it "
                    "is right, give it in place of the folder."
                )


def _declared_names(settings: Settings) -> dict[int, str]:
    place, names = f"{settings.file.path}, key 'names'", settings.content["names"]
    if isinstance(names, list):
        names = dict(enumerate(names))
    if not isinstance(names, dict) or not 0 < len(names) <= _MAX_CLASSES:
        raise UserError(f"{place}: expected a list of class names, such as [scratch, pit].")
    by_id = {}
    for key, name in names.items():
        if not isinstance(name, str | int | float) or not str(name).strip():
            raise UserError(f"{place}: class {key} has no name, or needs quotes around it.")
        by_id[int(number(key, place))] = str(name).strip()
    count = settings.content.get("nc")
    if count is not None and number(count, f"{settings.file.path}, key 'nc'") != len(by_id):
        raise UserError(f"{place}: there are {len(by_id)} names, but 'nc' is {count}.")
    return dict(sorted(by_id.items()))


def declared_splits(
    tree: Tree, settings: Settings
) -> tuple[dict[File, set[Split]] | None, list[Finding]]:
    """Each image's splits according to the settings; None if none of their paths leads here."""
    folders = {
        image.folders[:end] for image in tree.images for end in range(len(image.folders) + 1)
    }
    places = folders | {tuple(file.name.split("/")) for file in tree.with_suffix(".txt")}
    parts: list[tuple[Split, tuple[str, ...]]] = []
    lost = []
    for key, split, reference in _references(settings):
        place = _locate(tree, settings, reference, places)
        if place is None:
            lost.append(f"{key}: {reference}")
        else:
            parts.append((split, place))
    by_name = {file.name: file for file in tree.with_suffix(".txt")}
    lists = [(split, by_name["/".join(place)]) for split, place in parts if place not in folders]
    splits, findings = read_lists(tree, lists)
    for image in tree.images:
        for split, place in parts:
            if image.folders[: len(place)] == place:
                splits.setdefault(image, set()).add(split)
    message = f"Passed over {{}} in {settings.file.name} for leading to no images."
    return splits or None, findings + report("lost_path", message, lost, "path")


def _locate(
    tree: Tree, settings: Settings, reference: str, places: set[tuple[str, ...]]
) -> tuple[str, ...] | None:
    """The folder or list below the root that a path means: as written, or else by its ending."""
    base = _base(settings)
    for start in (settings.file.path.parent / base, settings.file.path.parent):
        literal = Path(os.path.normpath(start / reference))
        if literal.is_relative_to(tree.root) and literal.relative_to(tree.root).parts in places:
            return literal.relative_to(tree.root).parts
    parts = path_parts(f"{base}/{reference}")
    wanted = split_of(parts[-2:])
    scores = {}
    for place in places:
        own = path_parts("/".join(place))
        # "valid/images" and "train/images" end alike, but one is never the other.
        if (shared := shared_end(parts, own)) and wanted in (None, split_of(own)):
            scores[place] = not holds_by_products(place), shared, -len(own)
    top = max(scores.values(), default=None)
    matches = sorted(place for place, score in scores.items() if score == top)
    if len(matches) > 1:
        raise UserError(
            f"{settings.file.path}: the path {reference!r} is not here, and could mean "
            f"{'/'.join(matches[0])} or {'/'.join(matches[1])}. Correct it."
        )
    return matches[0] if matches else None
