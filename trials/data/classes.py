"""Settle the class names: the user's renaming, and names that look like slips."""

import difflib
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from search_spaces.errors import UserError
from trials.data.dataset import Finding
from trials.data.findings import counted, report
from trials.data.readers.labels import Reading

_MOST_COMPARED = 300


def number_classes(
    reading: Reading, renames: Sequence[str]
) -> tuple[tuple[str, ...], dict[str, int | None]]:
    """The final classes, and each written name's index among them: None where it is dropped."""
    used = {mark.class_name for labels in reading.labels.values() for mark in labels.marks}
    written = [*reading.classes, *sorted(used - set(reading.classes))]
    new_names = _parse_renames(renames, [_tidy(name) for name in written])
    final = {name: new_names.get(_tidy(name), _tidy(name)) for name in written}
    # A class that another is merged into keeps its own place.
    kept = {new for name, new in final.items() if _tidy(name) not in new_names}
    order = [new for name, new in final.items() if _tidy(name) not in new_names or new not in kept]
    classes = tuple(dict.fromkeys(filter(None, order)))
    if not reading.classes:
        classes = tuple(sorted(classes))
    index = {name: position for position, name in enumerate(classes)}
    return classes, {name: index.get(new) for name, new in final.items()}


def similar_classes(boxes: Counter[str]) -> list[Finding]:
    """Point out pairs of names that are probably one class."""
    pairs = combinations([name for name, _ in boxes.most_common(_MOST_COMPARED)], 2)
    return [
        finding
        for common, rare in pairs
        if _alike(common, rare)
        for finding in report(
            "similar_classes",
            f"The classes {rare!r} ({counted(boxes[rare], 'box')}) and {common!r} "
            f"({counted(boxes[common], 'box')}) have nearly the same name. If they are one class, "
            f"add --rename {shlex.quote(f'{rare}={common}')}",
            [f"{rare} ~ {common}"],
        )
    ]


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _parse_renames(renames: Sequence[str], names: list[str]) -> dict[str, str]:
    new_names: dict[str, str] = {}
    for rename in renames:
        # A class's own name may hold "=".
        readings = [(rename[:i], rename[i + 1 :]) for i, sign in enumerate(rename) if sign == "="]
        if not readings:
            raise UserError(f"--rename {rename}: expected OLD=NEW, or OLD= to drop the class.")
        known = [(_tidy(old), _tidy(new)) for old, new in readings if _tidy(old) in names]
        if not known:
            listed = ", ".join(map(repr, dict.fromkeys(names)))
            raise UserError(f"--rename {rename}: no class {readings[0][0]!r}. There are: {listed}.")
        old, new = known[-1]
        if new_names.setdefault(old, new) != new:
            raise UserError(f"--rename: the class {old!r} is given two new names.")
    return new_names


def _alike(first: str, second: str) -> bool:
    first, second = (re.sub(r"[\W_]", "", name.casefold()) for name in (first, second))
    if first == second:
        return True
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):  # "type 1" and "type 2"
        return False
    if first + "s" == second or second + "s" == first:
        return True
    if len(first) == len(second) and first[:-1] == second[:-1]:  # "grade A" and "grade B"
        return False
    return difflib.SequenceMatcher(None, first, second).ratio() >= 0.82
