"""Mistakes get one message, before Ray starts and before anything is written."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from nas import searching
from nas.export import export
from nas.search import search
from nas.store.folders import RunFolder
from search_spaces.errors import UserError


@pytest.fixture(autouse=True)
def no_ray(monkeypatch):
    monkeypatch.setattr(searching, "run_trials", lambda *_: pytest.fail("Ray was started"))


@pytest.fixture
def resume(finished, copied):
    settings = finished.settings | {"rename": [finished.settings["rename"]], "out": copied}
    return lambda **changes: search(**settings | {"trials": 3} | changes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": "nowhere"}, "nowhere: no such file or folder"),
        ({"space": "stel"}, "unknown space 'stel'. Did you mean 'steel'"),
        ({"fix": ["widht=0.25"]}, "unknown choice 'widht'. Did you mean 'width'"),
        ({"fix": ["pooling=max"]}, "unknown value 'max'"),
        ({"imgsz": 200}, "multiple of 32"),
        ({"references": "odf,yolo8"}, "unknown reference 'yolo8'"),
        ({"time": "90"}, "with its unit"),
        ({"trials": 3}, "counts the 4 references. --trials 12 would do"),
        ({"time": "10s", "references": "yolo11n"}, r"too little.*--time \w+ would do"),
        ({"start": ["missing.yaml"]}, "missing.yaml"),
        ({"grid": True}, "at most 64 designs"),
        ({"space": "odf", "trials": 5}, "exactly the 8 designs"),
        ({"device": "tpu"}, "expected auto, cpu"),
    ],
)
def test_bad_input_is_refused(plates, tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        search(**{"data": plates, "out": tmp_path / "run"} | settings)
    assert not (tmp_path / "run").exists()


def test_the_command_prints_one_message_and_exits_with_2(run_command, tmp_path):
    ended = run_command("nas.search", "--data", "nowhere", cwd=tmp_path)
    assert (ended.returncode, ended.stdout, len(ended.stderr.splitlines())) == (2, "", 1)


@pytest.mark.parametrize("name", ["notes.txt", "run.json", "study.db", "best.yaml"])
def test_a_folder_that_holds_something_else_is_left_alone(plates, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    for out in (tmp_path, tmp_path / name):
        with pytest.raises(UserError, match=r"left as it is|not written by steelnas"):
            search(data=plates, out=out)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(name, '{"mine": 1}')]


def test_a_run_is_never_put_among_the_users_images(plates):
    with pytest.raises(UserError, match="inside the dataset"):
        search(data=plates, out=plates / "run")


def test_a_dry_run_only_shows_the_plan(plates, space_file, tmp_path, capsys):
    search(space=space_file, data=plates, out=tmp_path / "run", dry_run=True, seeds=0)
    assert "the references plain, paper and 6 other designs" in capsys.readouterr().out
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epochs": 5}, "--epochs was 25, and is now 5"),
        ({"seed": 1}, "--seed was 0, and is now 1"),
        ({"batch": 8}, "--batch was 16, and is now 8"),
        ({"imgsz": 32}, r"imgsz was top, and is now \[32\]"),
        ({"references": "plain"}, "list of references"),
        ({"resplit": True}, "the data was"),
    ],
)
def test_resuming_with_other_settings_names_what_differs(resume, changes, message):
    with pytest.raises(UserError, match=message):
        resume(**changes)


def test_moved_data_resumes_and_changed_data_does_not(resume, plates, tmp_path):
    moved = shutil.copytree(plates, tmp_path / "moved")
    assert len(resume(data=moved).trials) == 3
    (moved / "labels/train/train0.txt").write_text("0 0.5 0.5 0.2 0.2")
    with pytest.raises(UserError, match="the data was"):
        resume(data=moved)


def test_a_folder_in_use_is_refused(resume, copied):
    with RunFolder(copied).locked(), pytest.raises(UserError, match="another command"):
        resume()


def test_a_run_of_a_later_version_is_refused(resume, copied):
    record = copied / "run.json"
    record.write_text(record.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(UserError, match="later steelnas"):
        resume()


def test_a_study_that_names_code_for_a_block_is_refused(resume, copied, tmp_path):
    with closing(sqlite3.connect(copied / "study.db")) as study, study:
        study.execute(
            "update trial_user_attributes set value_json = replace(value_json, 'C3k2', 'eval')"
        )
    for command in (resume, lambda: export(copied, tmp_path / "model.onnx")):
        with pytest.raises(UserError, match=r"choices\.layer2: unknown value 'eval'"):
            command()


def test_a_damaged_study_is_not_blamed_on_the_disk(resume, copied):
    study = copied / "study.db"
    study.write_bytes(study.read_bytes()[:200] + b"\xff" * 50_000)
    with pytest.raises(UserError, match=r"study\.db: cannot be used: .*malformed\.$"):
        resume()
