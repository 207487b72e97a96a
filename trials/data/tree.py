"""An index of a dataset's files, and the only code that reads its label files."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from search_spaces.errors import UserError
from trials.data import limits
from trials.data.names import folded, path_parts, split_of
from trials.data.pixels import IMAGE_SUFFIXES

_LITTER_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"}


@dataclass(frozen=True, order=True)
class File:
    name: str  # The POSIX path below the root.
    path: Path = field(compare=False)
    folders: tuple[str, ...] = field(compare=False)
    stem: str = field(compare=False)  # Folded, as is the suffix.
    suffix: str = field(compare=False)

    def text(self) -> str:
        content = self.content(limits.MAX_TEXT_BYTES)
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise UserError(f"{self.path}, line {line}: not UTF-8. Save it as UTF-8.") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are neither empty nor comments, stripped, with their numbers."""
        for number, line in enumerate(self.text().splitlines(), 1):
            if (stripped := line.strip()) and not stripped.startswith("#"):
                yield number, stripped

    def content(self, limit: int) -> bytes:
        try:
            if self.path.stat().st_size > limit:
                raise UserError(f"{self.path}: over the limit of {limit >> 20} MB for such a file.")
            return self.path.read_bytes()
        except OSError as error:
            raise UserError(f"{self.path}: {error.strerror}.") from None


class Tree:
    """The files below `root`, without those that operating systems and editors leave behind.

    `main` is the file that the user pointed at, if it was not a folder.
    """

    def __init__(self, root: Path, main: Path | None = None) -> None:
        self.root = root
        self.files = sorted(_walk(root))
        self.main = next((file for file in self.files if file.path == main), None)
        self.images = self.with_suffix(*IMAGE_SUFFIXES)
        self.folder_splits = {split_of(image.folders) for image in self.images}
        self._images_by_stem: dict[str, list[File]] = defaultdict(list)
        for image in self.images:
            self._images_by_stem[image.stem].append(image)
        self._documents: dict[File, Any] = {}

    def with_suffix(self, *suffixes: str) -> list[File]:
        wanted = set(suffixes)
        return [file for file in self.files if file.suffix in wanted]

    def images_with_stem(self, stem: str) -> list[File]:
        return self._images_by_stem.get(stem, [])

    def images_named(self, reference: str) -> list[File]:
        """The images with a path's last name, whatever their folder and extension."""
        name = "".join(path_parts(reference)[-1:])
        stem, _, suffix = name.rpartition(".")
        named = self.images_with_stem(stem) if f".{suffix}" in IMAGE_SUFFIXES else []
        return named or self.images_with_stem(name)

    def json(self, file: File) -> Any:
        """A JSON file's content. It is parsed once, though several readers look at it."""
        if file not in self._documents:
            try:
                document = json.loads(file.content(limits.MAX_JSON_BYTES))
            except json.JSONDecodeError as error:
                place = f"{file.path}, line {error.lineno}"
                raise UserError(f"{place}: not valid JSON: {error.msg}.") from None
            except UnicodeDecodeError:
                raise UserError(f"{file.path}: not UTF-8. Save it as UTF-8.") from None
            except (RecursionError, ValueError):
                raise UserError(
                    f"{file.path}: JSON nested too deep or a number too long."
                ) from None
            if isinstance(document, dict) and document.get("imageData"):
                document["imageData"] = True  # Kept whole, these would hold the dataset in memory.
            self._documents[file] = document
        return self._documents[file]


def _walk(root: Path) -> Iterator[File]:
    found = 0
    # Links are followed, as splits are often made of them, except back into their own ancestors.
    pending: list[tuple[Path, tuple[str, ...], tuple[Path, ...]]] = [(root, (), ())]
    while pending:
        folder, folders, above = pending.pop()
        real = folder.resolve()
        if any(ancestor.is_relative_to(real) for ancestor in above):
            continue
        try:
            children = list(os.scandir(folder))
        except OSError as error:
            raise UserError(f"{folder}: {error.strerror}.") from None
        found += len(children)
        if found > limits.MAX_FILES:
            raise UserError(f"{root}: more than the limit of {limits.MAX_FILES:,} files.")
        for child in children:
            if child.name.startswith((".", "~$")) or folded(child.name) in _LITTER_FOLDERS:
                continue
            if child.is_dir():
                pending.append((folder / child.name, (*folders, child.name), (*above, real)))
            elif child.is_file():
                stem, dot, suffix = folded(child.name).rpartition(".")
                name = "/".join((*folders, child.name))
                yield File(name, folder / child.name, folders, stem, dot + suffix)
