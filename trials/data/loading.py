"""From a path to a dataset: read, check, group and split."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence

from search_spaces.errors import UserError
from trials.data.classes import number_classes, similar_classes
from trials.data.cleaning import Item, clean
from trials.data.dataset import DataOptions, Dataset, Finding, LabelledImage
from trials.data.findings import report
from trials.data.grouping import group_images
from trials.data.locating import open_tree
from trials.data.readers import read_labels
from trials.data.splitting import assign_splits, select_images
from trials.data.stratifying import DEFAULT_SHARES, parse_shares
from trials.data.sufficiency import judge_size, require_trainable

__all__ = ["load_dataset", "require_trainable"]


def load_dataset(options: DataOptions) -> Dataset:
    """Read the user's data without changing it. Anything ambiguous raises a `UserError`."""
    shares = parse_shares(options.split or DEFAULT_SHARES)
    pattern = _compile(options.group) if options.group else None
    name, tree = open_tree(options.path)
    format_name, reading = read_labels(tree)
    classes, class_index = number_classes(reading, options.rename)
    items, about_boxes = clean(tree, reading, class_index)
    items, about_selection = select_images(items, options.resplit)
    groups = group_images(items, pattern)
    assignment = assign_splits(items, groups, shares, shares_asked=options.split is not None)
    images = [
        LabelledImage(
            i.file.name, i.file.path, i.survey.width, i.survey.height, i.boxes, split, group
        )
        for i, split, group in zip(items, assignment.splits, groups.numbers, strict=True)
    ]
    kept = [index for index in range(len(items)) if index not in assignment.unscored]
    used = tuple(images[index] for index in kept)
    findings = [
        *assignment.findings,
        *reading.findings,
        *about_selection,
        *about_boxes,
        *_defect_free(items),
        *groups.findings,
        *similar_classes(Counter(classes[box.label] for item in items for box in item.boxes)),
        *judge_size(classes, used),
    ]
    return Dataset(
        name=name,
        format=format_name,
        classes=classes,
        images=used,
        grey=all(item.survey.grey for item in items),
        findings=tuple(findings),
        digest=_digest(classes, used, [items[index].survey.checksum for index in kept]),
        unscored=tuple(images[index] for index in sorted(assignment.unscored)),
        root=tree.root,
        own_splits=assignment.own,
    )


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UserError(f"--group {pattern}: not a regular expression: {error}.") from None


def _defect_free(items: Sequence[Item]) -> list[Finding]:
    unlabelled = sum(not item.has_labels for item in items)
    detail = f" ({unlabelled:,} with no label file or entry)" if unlabelled else ""
    names = (item.file.name for item in items if not item.boxes)
    return report("defect_free", f"Counted {{}} without boxes as defect-free{detail}.", names)


def _digest(
    classes: Sequence[str], images: Sequence[LabelledImage], checksums: Sequence[bytes]
) -> str:
    digest = hashlib.sha256(json.dumps(classes).encode())
    for image, checksum in zip(images, checksums, strict=True):
        digest.update(checksum + json.dumps([image.split, image.boxes]).encode())
    return digest.hexdigest()[:16]
