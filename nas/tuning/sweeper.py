"""A process that ends what is left of a local Ray once its driver is gone.

After a SIGKILL, Ray's agents would live for another minute, trying to report it to the dead
control server. This file runs as a script, so that it need not import Ray.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


@contextmanager
def swept(scratch: Path) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-P", __file__, scratch],
        stdin=subprocess.PIPE,  # It closes when this process ends, however it ends.
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Out of the reach of Ctrl-C.
    ):
        yield


def _belongs(process: psutil.Process, scratch: Path) -> bool:
    """Ray's processes overwrite their arguments as they start, but keep their logs open."""
    if process.name().startswith("ray::"):
        logs = scratch.resolve()
        return any(Path(file.path).is_relative_to(logs) for file in process.open_files())
    return f"--temp-dir={scratch}" in process.cmdline()


def _sweep(scratch: Path) -> None:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if _belongs(process, scratch):
                process.kill()


if __name__ == "__main__":
    sys.stdin.read()
    _sweep(Path(sys.argv[1]))
