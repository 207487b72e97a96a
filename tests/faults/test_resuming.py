"""Whole searches of the largest space, on tiny inputs."""

import os
import re
import signal
import subprocess
import sys

import pytest

from nas.store.folders import RunFolder
from nas.store.ledger import read_run


@pytest.fixture
def steel(plates, tmp_path):
    tiny = ["--fix", "width=0.0625", "--imgsz", 64, "--epochs", 12, "--seeds", 0, "--workers", 1]
    fixed = [sys.executable, "-m", "nas.search", "--data", plates, "--device", "cpu", *tiny]
    return lambda name, *words: list(map(str, [*fixed, "--out", tmp_path / name, *words]))


def trials_in(folder):
    return read_run(RunFolder(folder)).trials


def test_killed_at_3_of_8_it_resumes_and_extends_to_12(steel, start, wait_for, tmp_path):
    run, log = tmp_path / "run", tmp_path / "log"
    search = start(steel("run", "--trials", 8), log)
    wait_for(lambda: log.read_text().count(": mAP@0.5") == 3)
    os.kill(search.pid, signal.SIGKILL)
    search.wait()
    kept = [trial for trial in trials_in(run) if trial.score]
    for count in (8, 12):
        subprocess.run(steel("run", "--trials", count), check=True, capture_output=True)
        assert trials_in(run)[: len(kept)] == kept
        kept = trials_in(run)
        assert [trial.state for trial in kept] == ["COMPLETE"] * count
    assert len({trial.design for trial in kept}) == 12
    names = [path.relative_to(run).as_posix() for path in run.rglob("*")]
    assert all(re.fullmatch(r"[a-z0-9./-]{1,60}", name) for name in names)  # Legal on Windows.


def test_the_seed_decides_a_search(steel, tmp_path):
    def results(name, seed):
        command = steel(name, "--trials", 6, "--seed", seed, "--references", "yolo11n")
        subprocess.run(command, check=True, capture_output=True)
        return [(trial.design, trial.score) for trial in trials_in(tmp_path / name)]

    assert results("first", 0) == results("again", 0) != results("other", 1)
