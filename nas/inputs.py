"""The data that a command was pointed at."""

from collections.abc import Sequence
from pathlib import Path

from nas.store.records import DataRecord
from trials.data.dataset import DataOptions, Dataset
from trials.data.loading import load_dataset, require_trainable
from trials.data.sample import sample_folder


def data_options(
    path: Path | None,
    split: str | None,
    group: str | None,
    rename: Sequence[str] | None,
    resplit: bool,
    earlier: DataOptions | None = None,
) -> DataOptions:
    """What is not given is as in the `earlier` run. With no path at all, the generated sample."""
    base = earlier or DataOptions(Path(path) if path else sample_folder())
    return DataOptions(
        # Absolute, so that a record finds its data from any working directory.
        Path(path or base.path).expanduser().absolute(),
        split or base.split,
        group or base.group,
        tuple(rename or base.rename),
        resplit or base.resplit,
    )


def open_data(options: DataOptions, generated: bool) -> tuple[Dataset, DataRecord]:
    dataset = load_dataset(options)
    require_trainable(dataset)
    return dataset, DataRecord.of(dataset, options, generated)
