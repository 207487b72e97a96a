"""Whether there is enough data to train on, and to score each class."""

from collections import Counter
from collections.abc import Sequence

from search_spaces.errors import UserError
from trials.data.dataset import Dataset, Finding, LabelledImage, Split
from trials.data.findings import counted

MIN_TRAINING_IMAGES = 12
MIN_VALIDATION_IMAGES = 3
MIN_IMAGES_PER_CLASS = 3
_STEADY_VALIDATION_IMAGES = 30


def require_trainable(dataset: Dataset) -> None:
    """Raise a `UserError` with the reason if the data is too small to train and score on."""
    if reason := _shortfall(dataset.images):
        raise UserError(f"{dataset.name}: {reason}")


def judge_size(classes: Sequence[str], images: Sequence[LabelledImage]) -> list[Finding]:
    findings = []
    if reason := _shortfall(images):
        findings.append(Finding("too_small", reason))
    elif (count := _with_boxes(images, "val")) < _STEADY_VALIDATION_IMAGES:
        message = f"Only {count} validation images have boxes, so scores will be very uncertain."
        findings.append(Finding("few_validation_images", message))
    showing = Counter(
        (label, image.split) for image in images for label in {box.label for box in image.boxes}
    )
    has_test = any(image.split == "test" for image in images)
    unused = []
    for label, name in enumerate(classes):
        train, val, test = showing[label, "train"], showing[label, "val"], showing[label, "test"]
        if not train + val + test:
            unused.append(repr(name))
        elif min(train, val) < MIN_IMAGES_PER_CLASS or (has_test and not test):
            message = (
                f"The class {name!r} is too rare to score reliably: it is in {train} training, "
                f"{val} validation and {test} test images."
            )
            findings.append(Finding("rare_class", message))
    if unused:
        message = f"These classes have no boxes and count towards no score: {', '.join(unused)}."
        findings.append(Finding("unused_class", message))
    return findings


def _with_boxes(images: Sequence[LabelledImage], split: Split) -> int:
    return sum(image.split == split and bool(image.boxes) for image in images)


def _shortfall(images: Sequence[LabelledImage]) -> str | None:
    train, val = _with_boxes(images, "train"), _with_boxes(images, "val")
    if train >= MIN_TRAINING_IMAGES and val >= MIN_VALIDATION_IMAGES:
        return None
    groups = len({image.group for image in images})
    remedy = "Label more images."
    if groups < len(images) / 3:
        remedy = (
            f"The {len(images):,} images form only {counted(groups, 'group')} of duplicates or of "
            "one source, and a group stays on one side. Add images of other parts."
        )
    elif train + val >= 2 * (MIN_TRAINING_IMAGES + MIN_VALIDATION_IMAGES):
        remedy = "Share the images out differently, with --resplit and --split."
    return (
        f"The data is too small to train and score on: {train} training and {val} validation "
        f"images have boxes, and at least {MIN_TRAINING_IMAGES} and {MIN_VALIDATION_IMAGES} are "
        f"needed. {remedy}"
    )
