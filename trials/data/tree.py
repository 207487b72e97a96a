"""An index of a dataset's files, and the only code that reads its label files."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from search_spaces.errors import UserError
from trials.data import limits
from trials.data.names import folded, path_parts, split_of, subject
from trials.data.pixels import IMAGE_SUFFIXES

_LITTER_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"}
_ULTRALYTICS_OUTPUT = {("runs", task) for task in ("detect", "segment", "obb", "train")}


@dataclass(frozen=True, order=True)
class File:
    name: str  # The POSIX path below the root.
    path: Path = field(compare=False)
    folders: tuple[str, ...] = field(compare=False)
    stem: str = field(compare=False)  # Folded, as is the suffix.
    suffix: str = field(compare=False)

    @classmethod
    def at(cls, path: Path, folders: tuple[str, ...], name: str) -> Self:
        stem, dot, suffix = folded(name).rpartition(".")
        return cls("/".join((*folders, name)), path, folders, stem, dot + suffix)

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

    `main` is the file that the user pointed at, if it was not a folder. It may lie elsewhere.
    """

    def __init__(self, root: Path, main: Path | None = None) -> None:
        self.root = root
        self.files = sorted(_walk(root))
        self.main = next((file for file in self.files if file.path == main), None)
        if main and not self.main:
            self.main = File.at(main, (), main.name)
        self.images = self.with_suffix(*IMAGE_SUFFIXES)
        self.folder_splits = {split_of(image.folders) for image in self.images}
        self._images_by_stem: dict[str, list[File]] = defaultdict(list)
        self._images_by_folder: dict[tuple[str, ...], list[File]] = defaultdict(list)
        for image in self.images:
            self._images_by_stem[image.stem].append(image)
            self._images_by_folder[*path_parts(image.name)[-2:-1], image.stem].append(image)
        self.has_namesakes = len(self._images_by_stem) < len(self.images)
        self._folder_names = {path_parts(image.name)[-2:-1] for image in self.images}
        self._documents: dict[File, Any] = {}

    def add_image(self, image: File) -> None:
        """Take in an image that a label file carries inside it."""
        self.images.append(image)
        self._images_by_stem[image.stem].append(image)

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
        named = named or self.images_with_stem(name)
        if not named and (plain := unquote(name)) != name:  # Label Studio saves paths as URLs.
            return self.images_named(plain)
        return named

    def images_at(self, reference: str) -> list[File]:
        """As `images_named`, but if the path's own folder is here, no namesake from another."""
        images, folder = self.images_named(reference), path_parts(reference)[-2:-1]
        telling = subject(folder) and not split_of(folder)
        if images and self.has_namesakes and telling and folder in self._folder_names:
            return self._images_by_folder.get((*folder, images[0].stem), [])
        return images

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
            except RecursionError, ValueError:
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
            with os.scandir(folder) as entries:
                children = [(e.name, e.is_dir()) for e in entries if e.is_dir() or e.is_file()]
        except OSError as error:
            raise UserError(f"{error.filename}: {error.strerror}.") from None
        found += len(children)
        if found > limits.MAX_FILES:
            raise UserError(f"{root}: more than the limit of {limits.MAX_FILES:,} files.")
        for name, is_folder in children:
            if name.startswith((".", "~$")) or folded(name) in _LITTER_FOLDERS:
                continue
            if not is_folder:
                yield File.at(folder / name, folders, name)
            elif (*folders[-1:], name) not in _ULTRALYTICS_OUTPUT:
                pending.append((folder / name, (*folders, name), (*above, real)))
