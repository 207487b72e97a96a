"""A folder for Ray's own files, which even a killed search does not leave for long."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _LOCK = "steelnas-", "ray.lock"
_SECONDS_TO_LOCK = 5


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Ray keeps sockets there, and a socket's path may have only about 100 characters.
    parent = Path("/tmp" if os.name == "posix" else tempfile.gettempdir())
    for lock in parent.glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):  # It is in use, or another user's.
            if time.time() > lock.stat().st_mtime + _SECONDS_TO_LOCK:
                with FileLock(lock, blocking=False):
                    shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, _LOCK)),
    ):
        yield Path(name)
