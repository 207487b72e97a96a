"""Where derived files go, and how they get there whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from platformdirs import user_cache_path

PARTIAL_PREFIX = ".partial-"


def cache_root() -> Path:
    """The folder for everything that can be made again; `STEELNAS_CACHE` moves it."""
    return Path(os.environ.get("STEELNAS_CACHE") or user_cache_path("steelnas")).absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL_PREFIX}{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the name without the content.
        scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # A failed write names no file.
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Remove the scratch files of writers that were killed."""
    for scratch in folder.glob(f"{PARTIAL_PREFIX}[0-9]*-*"):
        if not psutil.pid_exists(int(scratch.name.removeprefix(PARTIAL_PREFIX).partition("-")[0])):
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
