"""Find the image that a label file or a path from another computer stands for."""

import filecmp
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile

from search_spaces.errors import UserError
from trials.data.dataset import Finding
from trials.data.findings import report
from trials.data.names import folded, holds_by_products, path_parts, split_of, subject
from trials.data.readers.labels import Labels
from trials.data.tree import File, Tree


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(
        1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    )


def shared_end(first: Sequence[str], second: Sequence[str]) -> int:
    return shared_start(first[::-1], second[::-1])


def best(images: list[File], *merits: Callable[[File], int]) -> list[File]:
    """The images that score highest by the first merit, then the second, and so on."""
    for merit in merits:
        if len(images) > 1:
            top = max(map(merit, images))
            images = [image for image in images if merit(image) == top]
    return images


def agreement(reference: str) -> Callable[[File], int]:
    """A merit: how much of an image's path a written path ends with, the extension last."""
    parts = path_parts(reference)

    def merit(image: File) -> int:
        own = path_parts(image.name)
        folders = shared_end(parts[:-1], own[:-1])
        return 4 * folders + 2 * (parts[-1:] == own[-1:]) + reference.endswith(image.path.name)

    return merit


def nearness(source: File) -> Callable[[File], int]:
    return lambda image: shared_start(source.folders, image.folders)


def is_original(image: File) -> int:
    return not holds_by_products(image.folders)


def is_in_image_folder(image: File) -> int:
    return any("image" in folded(name) for name in image.folders[-1:])


def ambiguous(place: object, images: list[File]) -> UserError:
    return UserError(
        f"{place}: could mean {images[0].name} or {images[1].name}, which differ. "
        "Rename one, or put labels and images in folders that match."
    )


def are_copies(images: list[File]) -> bool:
    return all(filecmp.cmp(images[0].path, other.path, shallow=False) for other in images[1:])


class Pairing:
    """Collects labels by image, and what could not be paired."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._subjects = {subject(image.folders) for image in tree.images}
        # Indexed, as a folder per part may repeat one name thousands of times.
        self._below: dict[tuple[str, ...], list[File]] = defaultdict(list)
        for image in tree.images if tree.has_namesakes else ():
            words = subject(image.folders)
            for end in range(1, len(words) + 1):
                self._below[*words[:end], image.stem].append(image)
        self._missing: list[str] = []
        self._copies: set[File] = set()
        self._claims: dict[File, list[Labels]] = {}

    def add_file(self, labels: Labels, reference: str = "") -> File | None:
        """Pair a file that labels one image, which it may name in `reference`."""
        source = labels.source
        images = best(
            self.candidates(source, reference),
            is_original,
            lambda image: image.folders == source.folders,
            lambda image: subject(image.folders) == subject(source.folders),
            nearness(source),
            lambda image: shared_end(source.folders, image.folders),
        )
        if len(images) > 1 and not are_copies(images):
            images = best(
                images,
                agreement(reference),
                lambda image: image.path.stem == source.path.stem,
                is_in_image_folder,
            )
        return self.add(labels, images, source.name)

    def candidates(self, source: File, reference: str) -> list[File]:
        """The file's own name counts first, as renaming leaves a stale `reference` inside it."""
        named = self._tree.images_with_stem(source.stem) or self._tree.images_named(source.stem)
        return self._within_reach(source, named) or self._within_reach(
            source, self._tree.images_named(reference)
        )

    def add(self, labels: Labels, images: list[File], what: str) -> File | None:
        """Pair labels with the image that is left of their candidates."""
        if not images:
            self._missing.append(what)
            return None
        if not are_copies(images):
            raise ambiguous(self._tree.root / what, images)
        self._copies.update(images[1:])
        self._claims.setdefault(images[0], []).append(labels)
        return images[0]

    def finish(self) -> tuple[dict[File, Labels], set[File], list[Finding]]:
        """Labels by image, the spare copies of labelled images, and findings."""
        paired = {image: self._settle(image, claims) for image, claims in self._claims.items()}
        if self._missing and not paired:
            raise UserError(
                f"{self._tree.root}: no image was found for any label, such as "
                f"{self._missing[0]}. Give the folder that holds both images and labels."
            )
        copies = self._copies - paired.keys()
        message = "Left out the labels of {} that could not be found."
        if len(paired) + len(copies) < len(self._tree.images):
            message += " Any that is here under another name counts as defect-free: check them."
        findings = report("missing_image", message, self._missing) + report(
            "spare_copy",
            "Left out {} for being a second file with a labelled image's name and content.",
            sorted(image.name for image in copies),
        )
        return paired, copies, findings

    def _within_reach(self, source: File, images: list[File]) -> list[File]:
        """Where the labels' folder has a counterpart, a namesake elsewhere is another image."""
        if not images or not self._tree.has_namesakes:
            return images
        own = subject(source.folders)
        if own and own in self._subjects:
            return self._below.get((*own, images[0].stem), [])
        split = split_of(source.folders)
        return [image for image in images if not split or split_of(image.folders) in (split, None)]

    def _settle(self, image: File, claims: list[Labels]) -> Labels:
        if len(claims) == 1:
            return claims[0]

        def closeness(labels: Labels) -> tuple[bool, bool]:
            source = labels.source
            return source.stem == image.stem, subject(source.folders) == subject(image.folders)

        first, *others = sorted(claims, key=closeness, reverse=True)
        for other in others:
            if sorted(m[:2] for m in other.marks) == sorted(m[:2] for m in first.marks):
                continue
            if closeness(other) == closeness(first):
                raise UserError(
                    f"{first.source.path} and {other.source.path} give different boxes for "
                    f"{image.name}. Remove the labels that are out of date."
                )
            self._missing.append(other.source.name)
        return first
