"""Options that several commands share, declared once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[
    Path | None,
    Option(help="Labelled images: a folder, its main file or a zip.", show_default=False),
]
Shares = Annotated[
    str | None,
    Option(metavar="7:2:1", help="Shares of training, validation and test images in our split."),
]
Group = Annotated[
    str | None,
    Option(metavar="REGEX", help="Keep images on one side where this matches their names alike."),
]
Rename = Annotated[
    list[str] | None,
    Option(metavar="OLD=NEW", help="Rename or merge a class; OLD= drops it. May be repeated."),
]
Resplit = Annotated[bool, Option("--resplit", help="Replace the data's own split with ours.")]

Run = Annotated[Path, Argument(metavar="RUN", help="A search's folder.")]
Source = Annotated[
    str,
    Argument(
        metavar="RUN|DESIGN", help="A run's folder, a built-in design or an exported YAML file."
    ),
]
Pick = Annotated[
    str | None,
    Option(help="Of a run: best (the default), lean, a trial's number or a reference's name."),
]
ImageSize = Annotated[
    int | None, Option(help="Pin the input's long side, in pixels: a multiple of 32.")
]
Epochs = Annotated[int | None, Option(min=1, help="Passes over the training images.")]
Seed = Annotated[
    int | None, Option(min=0, max=2**31, help="Seeds weights, batches and proposals.  [default: 0]")
]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Batch = Annotated[int | None, Option(min=1, help="Images per training step.  [default: 16]")]
Weights = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Start from a YOLO11 .pt file or one of ours. Once per width."),
]
Baseline = Annotated[
    Path | None, Option(metavar="FILE", help="The .pt model that you use today, to compare with.")
]
Plugin = Annotated[
    Path | None, Option(metavar="FILE", help="A Python file with blocks of your own. It is run.")
]
Fix = Annotated[
    list[str] | None,
    Option(metavar="CHOICE=VALUE", help="Pin a choice, such as width=0.25. May be repeated."),
]
