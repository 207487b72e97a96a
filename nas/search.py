"""Search a space for the designs that trade accuracy against cost best."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from nas import cli, options
from nas.results import SearchResult
from trials.privacy import keep_ultralytics_private

_now = time.monotonic  # `search` has an argument called `time`.


def search(
    space: Annotated[str, Option(help="steel, odf, didw or a space file of your own.")] = "steel",
    data: options.Data = None,
    out: Annotated[
        Path | None, Option(metavar="RUN", help="The run's folder.  [default: runs/DATASET-SPACE]")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the plan.")] = False,
    time: Annotated[
        str | None,
        Option(metavar="2h", help="How long this call may take.  [default: 2h; 8m on the sample]"),
    ] = None,
    trials: Annotated[
        int | None, Option(min=1, help="Designs in the whole run, references included.")
    ] = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    imgsz: options.ImageSize = None,
    fix: options.Fix = None,
    references: Annotated[
        str | None,
        Option(metavar="NAMES|none", help="Which of the space's references to train: odf,didw."),
    ] = None,
    start: Annotated[
        list[Path] | None,
        Option(metavar="RUN|DESIGN", help="A design, or a run's best, to try first. Repeatable."),
    ] = None,
    grid: Annotated[
        bool | None,
        Option(
            help="Train every design on every seed, for an ablation.  [default: for odf and didw]",
            show_default=False,
        ),
    ] = None,
    plugin: options.Plugin = None,
    cost: Annotated[
        str | None,
        Option(
            metavar="NAMES",
            help="What to trade accuracy against: flops, params, latency.  [default: flops,params]",
        ),
    ] = None,
    max_gflops: Annotated[
        float | None, Option(metavar="X", help="Train no design above this, but the references.")
    ] = None,
    max_params: Annotated[
        float | None, Option(metavar="N", help="Likewise for parameters, such as 1.5e6.")
    ] = None,
    max_latency: Annotated[
        float | None, Option(metavar="MS", help="Likewise for one image on one thread of this CPU.")
    ] = None,
    seeds: Annotated[
        int | None,
        Option(min=0, max=100, help="Seeds per confirmed design; 0 skips that.  [default: 3]"),
    ] = None,
    final_epochs: Annotated[
        int | None, Option(min=1, help="Epochs in the confirmation.  [default: the search's]")
    ] = None,
    no_test: Annotated[
        bool,
        Option("--no-test", help="Confirm on validation data, and leave the test split unseen."),
    ] = False,
    baseline: options.Baseline = None,
    weights: options.Weights = None,
    device: options.Device = "auto",
    batch: options.Batch = None,
    workers: Annotated[
        int | None, Option(min=1, help="Trials at a time.  [default: one per GPU, or per core]")
    ] = None,
    address: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="Train on this Ray cluster, from one of its machines."),
    ] = None,
    split: options.Shares = None,
    group: options.Group = None,
    rename: options.Rename = None,
    resplit: options.Resplit = False,
) -> SearchResult:
    """Train designs of a space on your images, and confirm the best beside the references.

    Without --data it runs on a generated sample. Repeating a command resumes its run.
    """
    began = _now()
    keep_ultralytics_private()
    from nas.request import read_request

    request = read_request(
        space=space,
        data=(data, split, group, rename, resplit),
        out=out,
        time=time,
        trials=trials,
        epochs=epochs,
        seed=seed,
        pins=[*(fix or ()), *([] if imgsz is None else [f"imgsz={imgsz}"])],
        references=references,
        starts=start or [],
        seeds=seeds,
        final_epochs=final_epochs,
        no_test=no_test,
        grid=grid,
        cost=cost,
        limits=(max_gflops, max_params, max_latency),
        batch=batch,
        plugin=plugin,
        weights=weights or [],
        baseline=baseline,
    )
    from nas.searching import run_search

    return run_search(request, device, workers, address, began, dry_run)


if __name__ == "__main__":
    cli.run(search)
