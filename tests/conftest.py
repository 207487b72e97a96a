import os
import shutil
import tempfile
from pathlib import Path

import pytest

from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset
from trials.data.sample import write_sample
from trials.privacy import keep_ultralytics_private


def pytest_configure(config):
    # Before any test module imports Ultralytics.
    cache = tempfile.mkdtemp(prefix="steelnas-tests-")
    config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))
    os.environ["STEELNAS_CACHE"] = cache
    keep_ultralytics_private()
    os.environ["OMP_NUM_THREADS"] = "1"  # On a busy machine, threads spin and tests crawl.


@pytest.fixture(scope="session")
def shared():
    """The folder of published datasets that `NAS_SHARED` names."""
    folder = Path(os.environ.get("NAS_SHARED", "")).absolute()
    if not (folder / "data" / "neu-det").is_dir():
        pytest.skip("NAS_SHARED does not name a folder with the published datasets")
    return folder


@pytest.fixture(scope="session")
def plates(tmp_path_factory):
    """A small YOLO folder of generated defects."""
    folder = tmp_path_factory.mktemp("data") / "plates"
    write_sample(folder, {"train": 48, "val": 24, "test": 12})
    return folder


@pytest.fixture(scope="session")
def dataset(plates):
    return load_dataset(DataOptions(plates))
