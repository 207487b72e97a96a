import zipfile

import pytest

from search_spaces.errors import UserError
from trials.data import limits
from trials.data.archive import unpack


def zipped(tmp_path, entries):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return tmp_path / "set.zip"


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "C:/out.txt"])
def test_an_entry_that_leads_outside_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="leads outside"):
        unpack(zipped(tmp_path, {name: "x"}))


def test_backslashes_from_windows_make_folders(tmp_path):
    assert (unpack(zipped(tmp_path, {"labels\\a.txt": "x"})) / "labels/a.txt").read_text() == "x"


def test_a_changed_archive_is_unpacked_again(tmp_path):
    for content in "12":
        assert (unpack(zipped(tmp_path, {"a.txt": content})) / "a.txt").read_text() == content


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "RATIO_EXEMPT_BYTES", "MAX_FILES"])
def test_an_archive_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(UserError, match="the limit of"):
        unpack(zipped(tmp_path, {"zeros": bytes(2**20)}))


def test_a_broken_download_is_refused(tmp_path):
    path = zipped(tmp_path, {"a.txt": "x"})
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(UserError, match="cannot be unpacked"):
        unpack(path)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_survive_in_zips_of_macos_and_windows(tmp_path, encoding):
    name = "tôle.txt".encode(encoding)
    path = zipped(tmp_path, {"x" * len(name): "content"})
    path.write_bytes(path.read_bytes().replace(b"x" * len(name), name))
    assert (unpack(path) / "tôle.txt").exists()
