import math
import subprocess
import sys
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


def test_it_waits_until_a_worker_rests_and_not_until_it_ends(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WORKER, tmp_path / "rests"], **pipes) as worker:
        worker.stdout.readline()
        with pytest.raises(CutShort):
            Quiet(0, Event(), cluster=False).wait()
        Quiet(math.inf, Event(), cluster=False).wait()
        assert (tmp_path / "rests").exists() and worker.poll() is None
        worker.communicate(b"\n")
