import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from nas.strategy.trial import Trial
from search_spaces.design import Design
from trials.records import Score

ODD_CLASS = "<b>[red]=pit</b>"
SPACE = """
choices:
  layer4: [C3k2, OD_WT_Fuse]
  pooling: [SPPF, ASSPPF]
  aux_head: [off, on]
  width: 0.125
references:
  plain: {}
  paper: {layer4: OD_WT_Fuse, aux_head: on}
"""


def _command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


@pytest.fixture(scope="session")
def run_command():
    def run(*words, **options):
        return subprocess.run(
            _command(*words), capture_output=True, text=True, timeout=900, **options
        )

    return run


@pytest.fixture
def start_command():
    started = []

    def start(*words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        started.append(
            subprocess.Popen(_command(*words), text=True, start_new_session=True, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@dataclass
class FinishedRun:
    path: Path
    settings: dict
    output: str
    errors: str

    def arguments(self, **changes):
        settings = self.settings | changes
        return [word for name, value in settings.items() for word in (f"--{name}", value)]


@pytest.fixture(scope="session")
def space_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("space") / "mine.yaml"
    path.write_text(SPACE)
    return path


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id, plates, space_file, run_command):
    """A real search of three designs, confirmed on two seeds. To change it, take `copied`."""
    own = tmp_path_factory.getbasetemp()
    note = (own if worker_id == "master" else own.parent) / "finished.pickle"
    with FileLock(note.with_suffix(".lock")):  # One search serves all of pytest's processes.
        if not note.exists():
            run = _finish(tmp_path_factory, plates, space_file, run_command)
            note.write_bytes(pickle.dumps(astuple(run)))
    return FinishedRun(*pickle.loads(note.read_bytes()))


def _finish(tmp_path_factory, plates, space_file, run_command):
    path = tmp_path_factory.mktemp("runs") / ("my run é 100%" + "?" * (os.name == "posix"))
    settings = {"space": space_file, "data": plates, "rename": f"pits={ODD_CLASS}", "seeds": 0}
    run = FinishedRun(path, settings | {"device": "cpu"}, "", "")
    ended = run_command("nas.search", *run.arguments(out=path, trials=3, epochs=25, seeds=2))
    assert ended.returncode == 0, ended.stdout + ended.stderr
    run.output, run.errors = ended.stdout, ended.stderr
    return run


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished.path, tmp_path / "copy")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def trial():
    def make(map50, gflops=1.0, params=1000, design=None, state="COMPLETE", references=(), **more):
        score = Score(map50, 0.01, (map50,), 0.25, 0.5, 0.5, 0.3) if state == "COMPLETE" else None
        design = design or Design.of({})
        return Trial(
            0, design, (64, 64), references, gflops, params, 0, 10, state=state, score=score, **more
        )

    return make


@pytest.fixture
def search_with(monkeypatch, plates, space_file, tmp_path):
    """Search with a stand-in for Ray and training.

    `skill` gives each trial the share of the defects that it finds, or the cause of its failure.
    """
    from nas import searching, writing_up
    from nas.agendas import confirmation
    from nas.search import search
    from trials.data.cache import cached
    from trials.detecting import match
    from trials.records import Update
    from trials.scoring import score

    def detections(split, share, key):
        import torch

        images = cached(run.dataset, split, (64, 64))
        random = np.random.default_rng(list(f"{split}{key}".encode()))
        kept = [boxes[random.random(len(boxes)) < share] for boxes in images.boxes]
        rows = [np.c_[b[:, 1:], random.random(len(b)), b[:, 0]] for b in kept]
        return match(
            [torch.tensor(each).float() for each in rows], images, len(run.dataset.classes)
        )

    def run(skill=lambda trial: 0.5, seconds=1.0, **settings):
        def run_trials(agenda, machine):
            run.dataset = agenda.bench.workload.dataset
            while trial := agenda.start_next():
                run.trained.append(trial)
                if isinstance(share := skill(trial), str):
                    agenda.hear(trial.number, Update(0, seconds, failure=share))
                    continue
                found, outputs = detections("val", share, trial.key), agenda.work_for(trial)[1]
                found.save(outputs.detections)
                outputs.weights.write_text(str(share))
                agenda.hear(trial.number, Update(1, seconds, 1.0, run.score(found)))

        def detect_on_test(blueprint, weights, *_):
            run.tested.append(weights.stem)
            return detections("test", float(weights.read_text()), weights.stem)

        monkeypatch.setattr(searching, "run_trials", run_trials)
        monkeypatch.setattr(searching, "slowness", lambda: 1)
        monkeypatch.setattr(confirmation, "detect_on_test", detect_on_test)
        monkeypatch.setattr(writing_up, "write_best", lambda *_: None)
        monkeypatch.setattr(writing_up, "latency", lambda _: 1.5)
        monkeypatch.setattr("nas.workload.step_seconds", lambda *_: 0.05)
        fixed = {"space": space_file, "data": plates, "out": tmp_path / "run", "seeds": 0}
        return search(**fixed | {"epochs": 1, "workers": 1} | settings)

    run.trained, run.tested, run.score = [], [], score
    return run
