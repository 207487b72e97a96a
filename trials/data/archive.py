"""Unpack a zip into the cache, never beside it."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from search_spaces.errors import UserError
from trials.data import limits
from trials.files import PARTIAL_PREFIX, cache_root

_UTF8_FLAG = 0x800


def unpack(path: Path) -> Path:
    """The folder that holds the archive's content. An unchanged archive is unpacked once."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            for member in members:
                member.filename = _name(member)
            listing = [(member.filename, member.CRC, member.file_size) for member in members]
            folder = cache_root() / "unpacked" / _short_hash(listing)
            if not folder.is_dir():
                folder.parent.mkdir(parents=True, exist_ok=True)
                _check_size(path, members, shutil.disk_usage(folder.parent).free)
                _extract(archive, _destinations(path, members), folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise UserError(f"{path}: cannot be unpacked: {error}.") from None
    return folder


def _name(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, which `zipfile` then reads as CP437."""
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode("utf-8")
    return member.filename


def _short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _check_size(path: Path, members: list[zipfile.ZipInfo], free: int) -> None:
    # zipfile reads no more of a member than its stated size, so these sizes can be trusted.
    size = sum(member.file_size for member in members)
    unpacks = f"{path}: unpacks to {size / 2**30:,.1f} GB"
    if len(members) > limits.MAX_FILES:
        raise UserError(f"{path}: more than the limit of {limits.MAX_FILES:,} files.")
    if size > limits.MAX_UNPACKED_BYTES:
        raise UserError(f"{unpacks}, over the limit of {limits.MAX_UNPACKED_BYTES >> 30} GB.")
    if size > max(limits.RATIO_EXEMPT_BYTES, limits.MAX_UNPACK_RATIO * path.stat().st_size):
        raise UserError(
            f"{unpacks}, over the limit of {limits.MAX_UNPACK_RATIO} times its own size. "
            "If you trust it, unpack it and give the folder."
        )
    if size > free:
        raise UserError(
            f"{unpacks}, but {cache_root()} has {free / 2**30:,.1f} GB free. "
            "Set STEELNAS_CACHE to a folder on a larger disk."
        )


def _destinations(path: Path, members: list[zipfile.ZipInfo]) -> dict[Path, zipfile.ZipInfo]:
    destinations: dict[Path, zipfile.ZipInfo] = {}
    for member in members:
        # Read as a Windows path, both kinds of slash separate and drives are recognised.
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts or any(PureWindowsPath(p).drive for p in name.parts):
            raise UserError(f"{path}: the entry {member.filename!r} leads outside the archive.")
        first = destinations.setdefault(Path(*name.parts), member)
        if first.CRC != member.CRC:
            raise UserError(f"{path}: two different entries are named {member.filename!r}.")
    return destinations


def _extract(archive: zipfile.ZipFile, members: dict[Path, zipfile.ZipInfo], folder: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder.parent) as scratch:
        content = Path(scratch, "content")
        content.mkdir()
        for name, member in members.items():
            if member.filename.endswith("\\"):
                continue
            (content / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, (content / name).open("wb") as target:
                shutil.copyfileobj(source, target)
        try:
            content.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process has just unpacked the same.
                raise
