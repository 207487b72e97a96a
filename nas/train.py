"""Train one design in full."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nas import cli, options
from nas.results import TrainResult
from trials.privacy import keep_ultralytics_private


def train(
    source: options.Source,
    pick: options.Pick = None,
    data: options.Data = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The model's folder.  [default: RUN-DESIGN, or runs/DATASET-DESIGN]"
        ),
    ] = None,
    epochs: options.Epochs = None,
    imgsz: options.ImageSize = None,
    seed: options.Seed = None,
    test: Annotated[bool, Option("--test", help="Score the test split too, at the end.")] = False,
    teachers: Annotated[
        bool | None,
        Option(
            help="Learn from the run's best models too.  [default: where it has some]",
            show_default=False,
        ),
    ] = None,
    weights: options.Weights = None,
    baseline: options.Baseline = None,
    plugin: options.Plugin = None,
    device: options.Device = "auto",
    batch: options.Batch = None,
    split: options.Shares = None,
    group: options.Group = None,
    rename: options.Rename = None,
    resplit: options.Resplit = False,
) -> TrainResult:
    """Train a run's pick, a reference or an exported design on a long schedule, and export it.

    A run brings its data, split, input size, starting weights, baseline and teachers. Repeating a
    command resumes its training.
    """
    keep_ultralytics_private()
    from nas import plugins
    from nas.inputs import data_options, open_data
    from nas.model_request import Wishes, new_model
    from nas.sources import open_source
    from nas.training import train_model
    from nas.your_model import open_baseline
    from trials.devices import choose_device

    installed = plugins.install(plugin)
    found, chosen_device = open_source(source, pick), choose_device(device)
    earlier = found.record.data if found.record else None
    generated = data is None and (earlier is None or earlier.generated)
    # The sample's place depends on the machine, so it is never taken from a record.
    inherited = earlier.options if earlier and not earlier.generated else None
    dataset, data_record = open_data(
        data_options(data, split, group, rename, resplit, inherited), generated
    )
    as_in_run = data is None and not (split or group or rename or resplit)
    wishes = Wishes(
        Path(source), as_in_run, out, epochs, imgsz, seed, batch, weights or [], installed, teachers
    )
    request = new_model(found, wishes, dataset, data_record, chosen_device)
    same_data = earlier is not None and earlier.digest == data_record.digest
    compared = request.record if request.record.baseline or not same_data else found.record
    yours = open_baseline(baseline, compared, dataset)
    return train_model(request, yours, dataset, chosen_device, test)


if __name__ == "__main__":
    cli.run(train)
