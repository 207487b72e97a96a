"""Long runs that are hurt on purpose. `make faults` runs them, and they print their figures."""

import csv
import signal
import subprocess
import sys
import time

import pytest

SPACE = """
choices:
  layer4: [C3k2, OD_WT_Fuse]
  pooling: [SPPF, ASSPPF]
  width: 0.0625
  levels: P4-P5
references:
  plain: {}
"""


@pytest.fixture
def search_command(plates, tmp_path):
    (tmp_path / "four.yaml").write_text(SPACE)
    fixed = ["--space", tmp_path / "four.yaml", "--data", plates, "--device", "cpu"]
    return lambda *words: list(map(str, [sys.executable, "-m", "nas.search", *fixed, *words]))


@pytest.fixture
def start():
    """Start a command in a process group of its own, with its output in a file."""
    started = []
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def run(command, log, **options):
        with log.open("w") as file:
            pipes = {"stdout": file, "stderr": subprocess.STDOUT}
            started.append(subprocess.Popen(command, start_new_session=True, **pipes, **options))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def wait_for():
    def wait(condition, seconds=300):
        end = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < end, "it never happened"
            time.sleep(0.005)
        return found

    return wait


@pytest.fixture
def trials_of():
    def read(run):
        with (run / "trials.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read
