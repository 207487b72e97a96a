import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import onnx
import psutil
import torch

from nas.store.folders import RunFolder
from nas.store.ledger import read_run
from trials.weights import load_tensors

RUNS, KILLS_PER_STAGE = 2, 3
SIGNALS = ("SIGKILL", "SIGTERM", "SIGINT")
READERS = {
    ".json": lambda path: json.loads(path.read_bytes()),
    ".npz": lambda path: dict(np.load(path)),
    ".safetensors": load_tensors,
    ".onnx": onnx.load,
    ".pt": torch.serialization.get_unsafe_globals_in_checkpoint,
}


def training(search):
    with contextlib.suppress(psutil.Error):
        children = psutil.Process(search.pid).children(recursive=True)
        return any("Trainable.train" in " ".join(each.cmdline()) for each in children)


def stages(run):
    """For each, the sign that it has begun, and within how many seconds of that to kill."""

    def writing(_, __):
        return any((run / "artifacts").glob(".partial-*"))

    return {
        "start-up": (lambda search, output: True, 9),
        "training": (lambda search, output: training(search), 7),
        "a write": (writing, 0),
        "confirmation": (lambda search, output: "Confirming" in output and training(search), 7),
        "export": (lambda search, output: any(run.glob(".partial-*best*")), 1),
    }


def finished_trials(run):
    """Read from a copy, so that it is the search itself that meets what the kill left."""
    with tempfile.TemporaryDirectory() as folder:
        if not (run / "study.db").exists():
            return {}
        copy = shutil.copytree(run, Path(folder, "run"))
        with contextlib.closing(sqlite3.connect(copy / "study.db")) as database:
            assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        found = read_run(RunFolder(copy))
    return {trial.key: trial for trial in found.trials + found.repeats if trial.score}


def test_a_search_survives_being_killed_anywhere(search_command, start, wait_for, tmp_path):
    settings = ["--grid", "--seeds", 2, "--epochs", 45, "--workers", 2]
    unbroken = tmp_path / "unbroken"
    subprocess.run(search_command(*settings, "--out", unbroken), check=True, capture_output=True)
    scores = {key: trial.score for key, trial in finished_trials(unbroken).items()}
    random, log, kills, longest, resumed = Random(0), tmp_path / "log", Counter(), 0, 0
    for number in range(RUNS):
        run, known = tmp_path / f"run{number}", {}
        command = search_command(*settings, "--out", run)
        for stage, (begun, seconds) in stages(run).items():
            for name in random.sample(SIGNALS, KILLS_PER_STAGE):
                resumed += len(list(run.glob("artifacts/*-checkpoint.*")))
                search = start(command, log)
                wait_for(lambda: search.poll() is not None or begun(search, log.read_text()))  # noqa: B023
                time.sleep(random.uniform(0, seconds))
                if search.poll() is not None:
                    assert search.returncode == 0, log.read_text()
                    continue
                children = psutil.Process(search.pid).children(recursive=True)
                # A terminal sends Ctrl-C to the whole group.
                (os.killpg if name == "SIGINT" else os.kill)(search.pid, getattr(signal, name))
                search.wait(120)
                assert "Traceback" not in log.read_text(), (stage, name, log.read_text())
                ended = time.monotonic()
                alive = psutil.wait_procs(children, timeout=0)[1]
                while any(map(_lives, alive)) and time.monotonic() < ended + 30:
                    time.sleep(0.1)
                assert not [each.cmdline() for each in alive if _lives(each)], (stage, name)
                longest = max(longest, time.monotonic() - ended)
                kills[stage] += 1

                for path in run.rglob("*"):
                    if path.suffix in READERS and not path.name.startswith(".partial-"):
                        READERS[path.suffix](path)
                now = finished_trials(run)
                assert now.items() >= known.items(), (stage, name)
                known = now
        ended = subprocess.run(command, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        found = read_run(RunFolder(run))
        assert finished_trials(run).items() >= known.items()
        assert {trial.key: trial.score for trial in found.trials + found.repeats} == scores
        assert not [*run.rglob(".partial-*"), *run.rglob("*-checkpoint.*")]
    print(f"\n{kills.total()} kills: {dict(kills)}. {resumed} starts found a checkpoint.")
    print(f"The last process ended {longest:.1f} s after its search.")
    assert kills.total() >= 28 and resumed


def _lives(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
