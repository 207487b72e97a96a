"""Decide which images must stay on one side of a split."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from search_spaces.errors import UserError
from trials.data.cleaning import Item
from trials.data.dataset import Box, Finding
from trials.data.findings import report
from trials.data.matching import Match, find_matches

type Pair = tuple[int, int]

# More images than this that all match may share no more than a fixture or a camera's view.
_FEW = 8
# A larger share of the data than this in one group leaves no fair split.
_LARGEST_SHARE = 0.25
# Roboflow names each augmented copy after its original.
_ORIGINAL = re.compile(r"(.+)\.rf\.[0-9a-z]{16,}")
_VIDEO_OR_PHOTOGRAPH = re.compile(
    r"(.+?)(?:[_.](?:mp4|avi|mov|mkv|webm)[-_]+t?|[-_ ](?:frame|tile|crop|cropped|patch)[-_ ]?)\d"
)


@dataclass(frozen=True)
class Groups:
    numbers: list[int]  # Of each image's group.
    surfaces: list[int]  # A finer grouping: of images that repeat each other, wholly or mostly.
    sources: list[str | None]  # The coil, video or photograph that each image's name gives.
    findings: list[Finding]


def group_images(items: Sequence[Item], pattern: re.Pattern[str] | None) -> Groups:
    identical = _pairs_sharing(item.survey.checksum for item in items)
    originals = _pairs_sharing(_capture(_ORIGINAL, item) for item in items)
    alike, findings = _near_duplicates(items)
    repeats = identical + alike + originals
    if pattern:
        sources = [_source(pattern, item) for item in items]
        if not any(sources):
            raise UserError(
                f"--group {pattern.pattern}: matches no image's name, such as {items[0].file.name}."
            )
        unmatched = (item.file.name for item, s in zip(items, sources, strict=True) if not s)
        findings += report("ungrouped", "--group does not match the names of {}.", unmatched)
    else:
        sources = [_capture(_VIDEO_OR_PHOTOGRAPH, item) for item in items]
    numbers = _components(len(items), repeats + _pairs_sharing(sources))
    if not pattern and any(sources) and (crowded := _oversized(numbers)):
        # The guess from names gives way where it would make a split impossible.
        guessed = [None if n in crowded else s for n, s in zip(numbers, sources, strict=True)]
        findings += report(
            "few_sources",
            "By their names, {} come from too few videos or photographs to keep each on one side "
            "of a split, so scores may be too high. --group keeps them together regardless.",
            (item.file.name for item, s, g in zip(items, sources, guessed, strict=True) if s != g),
        )
        numbers = _components(len(items), repeats + _pairs_sharing(guessed))
    elif not pattern:
        findings += report(
            "named_source",
            "Found {} named as from the same video or photograph as another. Our splits never "
            "part them; --group replaces this rule.",
            (f"{items[a].file.name} and {items[b].file.name}" for a, b in _pairs_sharing(sources)),
        )
    surfaces = _components(len(items), repeats)
    return Groups(numbers, surfaces, sources, _describe(items, identical, alike) + findings)


def _near_duplicates(items: Sequence[Item]) -> tuple[list[Pair], list[Finding]]:
    # In the order of their pixels, so that the files' names have no say in the result.
    order = sorted(range(len(items)), key=lambda index: items[index].survey.checksum)
    matches = [
        match._replace(first=order[match.first], second=order[match.second])
        for match in find_matches(np.stack([items[index].survey.thumbnail for index in order]))
    ]

    # A layout is easily shared by chance, so it counts only where the boxes bear it out.
    matches = [
        match
        for match in matches
        if match.overlaps
        or match.is_copy
        or items[match.first].boxes == items[match.second].boxes
        or _same_defects(match, items)
    ]

    def components() -> list[int]:
        return _components(len(items), [(match.first, match.second) for match in matches])

    numbers = components()
    sizes = Counter(numbers)
    matches = [m for m in matches if sizes[numbers[m.first]] <= _FEW or _same_defects(m, items)]
    numbers = components()
    crowded = _oversized(numbers)
    matches = [m for m in matches if m.overlaps or m.is_copy or numbers[m.first] not in crowded]
    numbers = components()
    crowded = _oversized(numbers)
    matches = [match for match in matches if match.is_copy or numbers[match.first] not in crowded]
    findings = report(
        "fixed_view",
        "Found {} with nearly the same view, as from a fixed camera. Of these only copies count "
        "as repeats; if several show one part, keep them together with --group.",
        (item.file.name for item, number in zip(items, numbers, strict=True) if number in crowded),
    )
    return [(match.first, match.second) for match in matches], findings


def _same_defects(match: Match, items: Sequence[Item]) -> bool:
    """Whether a box of one image falls on a box of the other, or both are one clean image."""
    first, second = items[match.first].boxes, items[match.second].boxes
    if not first or not second:
        return match.is_copy and first == second
    ours = np.array([box[1:] for box in first])[:, None]
    theirs = np.array([_aligned(box, match) for box in second[:200]])[None]
    common = np.minimum(ours[..., 2:], theirs[..., 2:]) - np.maximum(ours[..., :2], theirs[..., :2])
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(-1) for boxes in (ours, theirs)]
    covered = common.clip(0).prod(-1) > 0.5 * np.minimum(areas[0], areas[1])
    # Among many boxes, a few overlap by chance.
    return bool(max(covered.any(0).mean(), covered.any(1).mean()) >= 0.25)


def _aligned(box: Box, match: Match) -> tuple[float, float, float, float]:
    xs = (1 - box.right, 1 - box.left) if match.orientation & 1 else (box.left, box.right)
    ys = (1 - box.bottom, 1 - box.top) if match.orientation & 2 else (box.top, box.bottom)
    if match.orientation & 4:
        xs, ys = ys, xs
    right, down = match.shift
    return xs[0] + right, ys[0] + down, xs[1] + right, ys[1] + down


def _capture(pattern: re.Pattern[str], item: Item) -> str | None:
    found = pattern.match(item.file.stem)
    return found[1] if found else None


def _source(pattern: re.Pattern[str], item: Item) -> str | None:
    """What the pattern captures, or else matches, in the file's name, or else in its path."""
    found = pattern.search(item.file.path.name) or pattern.search(item.file.name)
    return ("/".join(filter(None, found.groups())) or found[0] or None) if found else None


def _pairs_sharing(keys: Iterable[Hashable]) -> list[Pair]:
    """Pair the images of each key with the first of them."""
    first: dict[Hashable, int] = {}
    pairs = [(first.setdefault(key, index), index) for index, key in enumerate(keys) if key]
    return [(one, other) for one, other in pairs if one != other]


def _components(count: int, pairs: Iterable[Pair]) -> list[int]:
    """Number the sets that the pairs connect. Importing SciPy for this costs more than the rest."""
    parent = list(range(count))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for one, other in pairs:
        parent[root(one)] = root(other)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(root(index), len(numbers)) for index in range(count)]


def _oversized(numbers: list[int]) -> set[int]:
    most = max(_FEW, _LARGEST_SHARE * len(numbers))
    return {number for number, size in Counter(numbers).items() if size > most}


def _describe(items: Sequence[Item], identical: list[Pair], alike: list[Pair]) -> list[Finding]:
    def named(pairs: Iterable[Pair]) -> list[str]:
        return [f"{items[one].file.name} and {items[other].file.name}" for one, other in pairs]

    partners = defaultdict(list)
    for one, other in alike:
        if items[one].survey.checksum != items[other].survey.checksum:
            partners[max(one, other)].append(min(one, other))
    conflicting = [(a, b) for a, b in identical if set(items[a].boxes) != set(items[b].boxes)]
    return [
        *report("duplicate", "Found {} with the same pixels as another.", named(identical)),
        *report(
            "conflicting_labels",
            "Found {} with the same pixels as another but different boxes. Both are kept.",
            named(conflicting),
        ),
        *report(
            "near_duplicate",
            "Found {} showing mostly the same surface as another. Our splits never part them.",
            named((min(partners[index]), index) for index in sorted(partners)),
        ),
    ]
