"""Show what a dataset holds, and what is wrong with it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nas import cli, options
from trials.data.dataset import DataOptions, Dataset
from trials.privacy import keep_ultralytics_private


def data(
    path: Annotated[
        Path, Argument(metavar="PATH", help="Labelled images: a folder, its main file or a zip.")
    ],
    split: options.Shares = None,
    group: options.Group = None,
    rename: options.Rename = None,
    resplit: options.Resplit = False,
    json: Annotated[bool, Option("--json", help="Print one JSON object, for scripts.")] = False,
    to_yolo: Annotated[
        Path | None, Option(metavar="DIR", help="Write a clean YOLO copy into this new folder.")
    ] = None,
    page: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where the page of samples goes.  [default: the cache]"),
    ] = None,
) -> Dataset:
    """Show a dataset's classes, boxes, sizes, splits and findings, and a page of samples."""
    keep_ultralytics_private()
    from nas.data_summary import print_json, print_summary, summarise
    from nas.pages.data import write_page
    from trials.data.loading import load_dataset
    from trials.data.locating import require_outside
    from trials.data.yolo_copy import write_yolo

    dataset = load_dataset(DataOptions(Path(path), split, group, tuple(rename or ()), resplit))
    for output in filter(None, (to_yolo, page)):
        require_outside(dataset, Path(output))
    summary = summarise(dataset)
    settings = write_yolo(dataset, Path(to_yolo)) if to_yolo else None
    written = write_page(dataset, summary, Path(page) if page else None)
    (print_json if json else print_summary)(summary, written, settings)
    return dataset


if __name__ == "__main__":
    cli.run(data)
