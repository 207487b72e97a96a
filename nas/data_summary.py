"""A dataset in figures, for the terminal, for scripts and for its page."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from nas.cli import console
from nas.screen.text import print_facts, print_findings, say, table
from trials.data.dataset import SPLITS, Dataset, Finding, Split
from trials.data.findings import counted

FORMAT_NAMES = {"coco": "COCO", "labelme": "LabelMe", "voc": "Pascal VOC", "yolo": "YOLO"}
_SIZES_SHOWN = 3


@dataclass(frozen=True)
class ClassSummary:
    name: str
    images: int
    boxes: dict[Split, int]
    median_box: tuple[int, int]  # Width and height in pixels.


@dataclass(frozen=True)
class Summary:
    """Counts of all that was read: `unscored` says how many of each split count for no score."""

    name: str
    format: str
    digest: str
    images: int
    grey: bool
    sizes: dict[str, int]
    classes: tuple[str, ...]
    boxes: dict[str, int]
    splits: dict[Split, int]
    unscored: dict[Split, int]
    defect_free: int
    per_class: tuple[ClassSummary, ...]
    findings: tuple[Finding, ...]

    def headline(self) -> list[tuple[str, str]]:
        """The main figures in words, each with its label."""
        sizes = [f"{count:,} at {size}" for size, count in self.sizes.items()]
        if len(sizes) > _SIZES_SHOWN:
            sizes[_SIZES_SHOWN:] = [counted(len(sizes) - _SIZES_SHOWN, "other size")]
        splits = [
            f"{split} {count:,}"
            + (f" ({self.unscored[split]:,} not scored)" if split in self.unscored else "")
            for split, count in self.splits.items()
        ]
        colour = "grey" if self.grey else "colour"
        return [
            ("Format", FORMAT_NAMES.get(self.format, self.format)),
            ("Images", f"{self.images:,}, {colour}; {self.defect_free:,} defect-free"),
            ("Sizes", ", ".join(sizes)),
            ("Boxes", f"{sum(self.boxes.values()):,} in {counted(len(self.boxes), 'class')}"),
            ("Splits", ", ".join(splits)),
        ]

    def table(self) -> list[list[str]]:
        """A header, then a row per class."""
        rows = [["Class", "Images", "Boxes", *self.splits, "Median box (px)"]]
        for each in self.per_class:
            counts = [each.images, self.boxes[each.name], *(each.boxes[s] for s in self.splits)]
            size = "{}×{}".format(*each.median_box)
            rows.append([each.name, *(f"{count:,}" for count in counts), size])
        return rows


def summarise(dataset: Dataset) -> Summary:
    images = dataset.images + dataset.unscored
    showing = Counter(label for image in images for label in {box.label for box in image.boxes})
    boxes = Counter((box.label, image.split) for image in images for box in image.boxes)
    widths, heights = defaultdict(list), defaultdict(list)
    for image in images:
        for box in image.boxes:
            widths[box.label].append((box.right - box.left) * image.width)
            heights[box.label].append((box.bottom - box.top) * image.height)
    per_class = tuple(
        ClassSummary(
            name=dataset.classes[label],
            images=showing[label],
            boxes={split: boxes[label, split] for split in SPLITS},
            median_box=(round(median(widths[label])), round(median(heights[label]))),
        )
        for label in sorted(showing)
    )
    splits = Counter(image.split for image in images)
    return Summary(
        name=dataset.name,
        format=dataset.format,
        digest=dataset.digest,
        images=len(images),
        grey=dataset.grey,
        sizes=dict(Counter(f"{image.width}×{image.height}" for image in images).most_common()),
        classes=dataset.classes,
        boxes={each.name: sum(each.boxes.values()) for each in per_class},
        splits={split: splits[split] for split in SPLITS if splits[split]},
        unscored=dict(Counter(image.split for image in dataset.unscored)),
        defect_free=sum(not image.boxes for image in images),
        per_class=per_class,
        findings=dataset.findings,
    )


def print_json(summary: Summary, page: Path, yolo: Path | None) -> None:
    print(json.dumps({**asdict(summary), "page": page, "yolo": yolo}, indent=2, default=str))


def print_summary(summary: Summary, page: Path, yolo: Path | None) -> None:
    say(summary.name, "bold")
    print_facts(summary.headline())
    header, *rows = summary.table()
    say()
    console.print(table(header, rows, words=[0]), soft_wrap=False)
    say()
    say("Findings" if summary.findings else "No findings.", "bold")
    print_findings(summary.findings)
    say()
    say(f"Samples: {page}")
    if yolo:
        say(f"YOLO copy: {yolo}")
