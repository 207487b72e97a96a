"""The driver's files, for workers on other machines."""

from pathlib import Path

from trials.files import replacing

CHUNK_BYTES = 8 * 2**20


class Depot:
    """It runs on the driver's machine, and keeps to the folders that it was given."""

    def __init__(self, images: Path, artifacts: Path) -> None:
        self._images, self._artifacts = images, artifacts

    def read(self, path: Path, offset: int) -> bytes | None:
        """A chunk, which is empty at the file's end. None if there is no such file."""
        if not _inside(path, self._images, self._artifacts).exists():
            return None
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(CHUNK_BYTES)

    def write(self, path: Path, content: bytes) -> None:
        with replacing(_inside(path, self._artifacts)) as scratch:
            scratch.write_bytes(content)


def _inside(path: Path, *folders: Path) -> Path:
    if not any(path.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise PermissionError(f"{path} is not part of this search")
    return path
