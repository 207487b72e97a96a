"""Wait until nothing of ours is training on this machine.

A worker trains for a few seconds and then waits for the driver. So while the driver is busy
timing a design, the workers come to rest by themselves, and nothing need be paused or resumed.
"""

import time
from contextlib import suppress

import psutil

_LOOK_SECONDS = 0.2
_RESTING = 0.15  # Of a core.
_MOST_SECONDS = 120  # A validation can take long, and another user's Ray job may never rest.


def wait_for_workers() -> None:
    # A cluster's workers on this machine are not our children.
    named = (p for p in psutil.process_iter(["name"]) if (p.info["name"] or "").startswith("ray::"))
    workers = {*psutil.Process().children(recursive=True), *named}
    end = time.monotonic() + _MOST_SECONDS
    while workers and time.monotonic() < end:
        before = list(map(_cpu_seconds, workers))
        time.sleep(_LOOK_SECONDS)
        used = (_cpu_seconds(each) - start for each, start in zip(workers, before, strict=True))
        if max(used) < _RESTING * _LOOK_SECONDS:
            return


def _cpu_seconds(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(sum(process.cpu_times()[:2]))
    return 0
