"""What the JSON formats have in common."""

from collections.abc import Iterator
from typing import Any

from search_spaces.errors import UserError
from trials.data.readers.labels import number
from trials.data.tree import File, Tree


def documents(tree: Tree, strict: bool) -> Iterator[tuple[File, dict[str, Any]]]:
    """Each JSON file that holds an object. If `strict`, a damaged one is an error."""
    for file in tree.with_suffix(".json"):
        try:
            document = tree.json(file)
        except UserError:
            if strict or file == tree.main:
                raise
            continue
        if isinstance(document, dict):
            yield file, document


def records(document: dict[str, Any], key: str, file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects in one of a document's lists, numbered from 1."""
    listed = document.get(key) or []
    if not isinstance(listed, list) or not all(isinstance(record, dict) for record in listed):
        raise UserError(f"{file.path}: expected '{key}' to be a list of objects.")
    return enumerate(listed, 1)


def points(value: object, place: str) -> list[float]:
    """x1, y1, x2, y2, ... from a list of numbers, of points or of polygons."""
    parts = value if isinstance(value, list) else []
    flat = [
        number(v, place) for part in parts for v in (part if isinstance(part, list) else [part])
    ]
    if not flat or len(flat) % 2:
        raise UserError(f"{place}: expected points, each with an x and a y.")
    return flat
