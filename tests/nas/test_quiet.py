import math
import subprocess
import sys
import time
from threading import Event

import pytest

from nas.quiet import CutShort, Quiet

WORKER = """
import pathlib, sys, time
print(flush=True)
while time.process_time() < 1:
    pass
pathlib.Path(sys.argv[1]).touch()
input()
"""


def test_a_timing_counts_once_the_worker_rests_though_it_lives_on(tmp_path):
    def measure():
        time.sleep(0.5)
        return "undisturbed" if (tmp_path / "rests").exists() else "disturbed"

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WORKER, tmp_path / "rests"], **pipes) as worker:
        worker.stdout.readline()
        with pytest.raises(CutShort):
            Quiet(0, Event(), cluster=False).timed(measure)
        assert Quiet(math.inf, Event(), cluster=False).timed(measure) == "undisturbed"
        assert worker.poll() is None
        worker.communicate(b"\n")
