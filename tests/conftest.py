import os
import shutil
import tempfile
from pathlib import Path

import pytest

from trials.privacy import keep_ultralytics_private


def pytest_configure(config):
    # Before any test module imports Ultralytics.
    cache = tempfile.mkdtemp(prefix="steelnas-tests-")
    config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))
    os.environ["STEELNAS_CACHE"] = cache
    keep_ultralytics_private()


@pytest.fixture(scope="session")
def shared():
    """The folder of published datasets that `NAS_SHARED` names."""
    folder = Path(os.environ.get("NAS_SHARED", "")).absolute()
    if not (folder / "data" / "neu-det").is_dir():
        pytest.skip("NAS_SHARED does not name a folder with the published datasets")
    return folder
