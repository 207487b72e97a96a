import functools
import os
import shutil
import sys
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


@pytest.fixture(autouse=True)
def one_thread():
    """Ultralytics' `val` and `predict` leave more, which crawl, and which round differently."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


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
def stock_checkpoint(tmp_path_factory):
    """Write a `.pt` file as Ultralytics' trainer does, with weights that all differ."""
    import torch
    from ultralytics.nn.tasks import DetectionModel

    @functools.cache
    def write(yaml="yolo11n.yaml", names=("cat", "dog"), channels=3, imgsz=64):
        torch.manual_seed(1)
        model = DetectionModel(yaml, ch=channels, nc=len(names), verbose=False)
        model.names = dict(enumerate(names))
        with torch.no_grad():
            for module in model.modules():
                if isinstance(module, torch.nn.BatchNorm2d):
                    module.weight.uniform_(0.5, 0.9)
                    module.bias.uniform_(0.1, 0.3)
                    module.momentum = 1.0
            model.train()(torch.rand(8, channels, 64, 64))
        path = tmp_path_factory.mktemp("it's mine") / "model.pt"
        torch.save({"model": None, "ema": model.half(), "train_args": {"imgsz": imgsz}}, path)
        return path

    return write


@pytest.fixture(scope="session")
def dataset(plates):
    return load_dataset(DataOptions(plates))
