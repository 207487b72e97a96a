"""A page of a dataset's figures, findings and sample images with their boxes, in one file."""

from pathlib import Path

from nas.data_summary import Summary
from nas.pages.pictures import pictures
from nas.pages.rendering import render
from search_spaces.errors import UserError
from trials.data.dataset import Dataset
from trials.files import cache_root, write_text

_SAMPLES = 24
_SIGNATURE = b'<meta name="generator" content="steelnas data">'


def write_page(dataset: Dataset, summary: Summary, path: Path | None) -> Path:
    """Write the page, by default into the cache. Only an earlier such page is ever replaced."""
    path = path or cache_root() / "pages" / f"data-{dataset.digest}.html"
    # The test split must not inform any choice.
    shown = [image for image in dataset.images if image.split != "test"]
    html = render("data.html", summary=summary, samples=pictures(shown, _SAMPLES))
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
