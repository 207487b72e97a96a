"""A page of a dataset's figures, findings and sample images with their boxes, in one file."""

import base64
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from nas.data_summary import Summary, printable
from search_spaces.errors import UserError
from trials.data.dataset import Dataset, LabelledImage
from trials.data.pixels import decode
from trials.files import cache_root, write_text

_SAMPLES = 24
_LONG_SIDE = 640
_SIGNATURE = b'<meta name="generator" content="steelnas data">'


def write_page(dataset: Dataset, summary: Summary, path: Path | None) -> Path:
    """Write the page, by default into the cache. Only an earlier such page is ever replaced."""
    path = path or cache_root() / "pages" / f"data-{dataset.digest}.html"
    environment = Environment(
        loader=PackageLoader("nas"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["printable"] = printable
    html = environment.get_template("data.html").render(
        summary=summary, samples=[(image, _embedded(image)) for image in _samples(dataset)]
    )
    try:
        if path.exists() and not _is_ours(path):
            raise UserError(f"{path}: already exists and is not a page of samples. Name another.")
        write_text(path, html)
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}.") from None
    return path


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return _SIGNATURE in file.read(300)


def _samples(dataset: Dataset) -> list[LabelledImage]:
    """Images of every class, and defect-free ones, from all over the dataset.

    None is from the test split, which must not inform any choice.
    """
    by_class = defaultdict(list)
    for image in dataset.images:
        if image.split != "test":
            for label in {box.label for box in image.boxes} or {len(dataset.classes)}:
                by_class[label].append(image)
    if not by_class:
        return []
    each = -(-_SAMPLES // len(by_class))
    spread = [images[:: max(1, len(images) // each)] for _, images in sorted(by_class.items())]
    in_turn = {image.name: image for image in chain(*zip_longest(*spread)) if image}
    return list(in_turn.values())[: max(_SAMPLES, len(by_class))]


def _embedded(image: LabelledImage) -> str:
    scale = min(1, _LONG_SIDE / max(image.width, image.height))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    pixels = cv2.resize(decode(image.path).pixels, size, interpolation=cv2.INTER_AREA)
    encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return "data:image/jpeg;base64," + base64.b64encode(encoded.tobytes()).decode()
