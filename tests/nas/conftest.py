import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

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
def finished(tmp_path_factory, plates, space_file, run_command):
    """A real search of three designs. Tests that change it take `copied`."""
    path = tmp_path_factory.mktemp("runs") / "my run é 100%?"
    settings = {"space": space_file, "data": plates, "rename": f"pits={ODD_CLASS}", "seeds": 0}
    run = FinishedRun(path, settings | {"device": "cpu"}, "", "")
    ended = run_command("nas.search", *run.arguments(out=path, trials=3, epochs=40))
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
