"""Keep the user's split where there is one, complete it, and keep its scores honest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from trials.data.cleaning import Item
from trials.data.dataset import SPLITS, Finding, Split
from trials.data.findings import counted, report
from trials.data.grouping import Groups
from trials.data.stratifying import stratify

SPLIT_NAMES = {"train": "training", "val": "validation", "test": "test"}


@dataclass
class Assignment:
    splits: list[Split]
    unscored: set[int] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    own: tuple[Split, ...] = ()


def select_images(items: list[Item], resplit: bool) -> tuple[list[Item], list[Finding]]:
    """The images that take part: afterwards either all have a given split, or none has."""
    findings: list[Finding] = []
    for split in SPLITS[1:]:
        part = [item for item in items if item.given == {split}]
        if len(part) < len(items) and not any(item.has_labels for item in part):
            # As in a competition's test set: these are not known to be free of defects.
            message = f"Left out the {SPLIT_NAMES[split]} split of {{}}, as it has no labels."
            findings += report("unlabelled_split", message, (item.file.name for item in part))
            items = [item for item in items if item.given != {split}]
    labelled_sides = {item.given for item in items if item.has_labels}
    if frozenset() in labelled_sides and not any("train" in item.given for item in items):
        # Only the held-out images are marked, so the rest are for training.
        items = [replace(item, given=item.given or frozenset(["train"])) for item in items]
    has_split = len({item.given for item in items if item.given}) > 1
    if any(item.given for item in items):
        # Without a split to keep, only stray pictures outside the listed images are left out.
        keep_labelled = resplit or not has_split
        taken = [bool(item.given) or (keep_labelled and item.has_labels) for item in items]
        unlisted = (item.file.name for item, take in zip(items, taken, strict=True) if not take)
        findings += report("unlisted", "Left out {} that the data puts in no split.", unlisted)
        items = [item for item, take in zip(items, taken, strict=True) if take]
    if resplit or not has_split or not any("train" in item.given for item in items):
        findings += _listed_twice(items) if not resplit else []
        items = [replace(item, given=frozenset()) for item in items]
    return items, findings


def assign_splits(
    items: Sequence[Item], groups: Groups, shares: Mapping[Split, float], shares_asked: bool
) -> Assignment:
    if not items[0].given:
        chosen = stratify(items, groups.numbers, shares)
        return Assignment([chosen[number] for number in groups.numbers])
    splits = [min(item.given, key=SPLITS.index) for item in items]
    result = Assignment(splits, findings=_listed_twice(items))
    _set_repeats_aside(items, groups, result)
    result.findings += _shared_sources(items, groups, result)
    scored = [i for i, item in enumerate(items) if item.boxes and i not in result.unscored]
    missing = [s for s in SPLITS[1:] if shares[s] and not any(splits[i] == s for i in scored)]
    result.own = tuple(s for s in SPLITS[1:] if any(splits[i] == s for i in scored))
    if missing:
        _carve(items, groups, {s: shares[s] for s in SPLITS if s in ("train", *missing)}, result)
    elif shares_asked:
        message = "--split had no effect, as the data has its own split. --resplit replaces it."
        result.findings.append(Finding("split_kept", message))
    return result


def _listed_twice(items: Sequence[Item]) -> list[Finding]:
    return report(
        "leak",
        "The data lists {} both for training and for scoring; no image is used for both.",
        (item.file.name for item in items if "train" in item.given and len(item.given) > 1),
    ) + report(
        "val_is_test",
        "The data lists {} for both validation and test, which is no independent test; they are "
        "used for validation only.",
        (item.file.name for item in items if item.given == {"val", "test"}),
    )


def _set_repeats_aside(items: Sequence[Item], groups: Groups, result: Assignment) -> None:
    """Take out of scoring the images that repeat, directly or in a chain, an earlier split's."""
    earliest: dict[int, int] = {}
    for index in sorted(range(len(items)), key=lambda i: SPLITS.index(result.splits[i])):
        earliest.setdefault(groups.surfaces[index], index)
    cases = defaultdict(list)
    for index, item in enumerate(items):
        original = earliest[groups.surfaces[index]]
        if result.splits[original] != result.splits[index]:
            result.unscored.add(index)
            cases[result.splits[original]].append(
                f"{item.file.name} repeats {items[original].file.name}"
            )
    result.findings += report(
        "leak",
        "The data's split leaks: left {} out of validation and test scores for repeating a "
        "training image. --resplit makes a split without leaks.",
        cases["train"],
    ) + report(
        "val_is_test",
        "Left {} out of test scores for repeating a validation image, which is no independent "
        "test. --resplit makes a split without leaks.",
        cases["val"],
    )


def _shared_sources(items: Sequence[Item], groups: Groups, result: Assignment) -> list[Finding]:
    first_in: dict[str, dict[Split, str]] = defaultdict(dict)
    for index, source in enumerate(groups.sources):
        if source and index not in result.unscored:
            first_in[source].setdefault(result.splits[index], items[index].file.name)
    return report(
        "shared_source",
        "The data's split leaks: by their names, images of {} (a coil, video or photograph) are "
        "in several splits, so scores may be too high. --resplit keeps each on one side.",
        (" and ".join(names.values()) for names in first_in.values() if len(names) > 1),
        "source",
    )


def _carve(
    items: Sequence[Item], groups: Groups, shares: dict[Split, float], result: Assignment
) -> None:
    """Make the missing splits from training images that have no kin among the scored ones."""
    scored = [i for i, s in enumerate(result.splits) if s != "train" and i not in result.unscored]
    bound = {groups.numbers[index] for index in scored}
    pool = [
        i for i, s in enumerate(result.splits) if s == "train" and groups.numbers[i] not in bound
    ]
    numbers = [groups.numbers[index] for index in pool]
    chosen = stratify([items[index] for index in pool], numbers, shares) if pool else {}
    for index, number in zip(pool, numbers, strict=True):
        result.splits[index] = chosen[number]
    for split in list(shares)[1:]:
        taken = counted(sum(chosen[number] == split for number in numbers), "training image")
        message = f"The data has no {SPLIT_NAMES[split]} split to score on; it was given {taken}."
        result.findings.append(Finding("carved_split", message))
