"""Wait until nothing of ours is training on this machine.

A worker trains for a few seconds and then waits for the driver. So while the driver is busy
timing a design, the workers come to rest by themselves, and nothing need be paused or resumed.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

import psutil

from nas.screen.text import say

_LOOK_SECONDS = 0.2
_RESTING = 0.15  # Of a core.
_MOST_SECONDS = 120  # A validation can take long.


class CutShort(Exception):
    pass


@dataclass(frozen=True)
class Quiet:
    deadline: float
    interrupted: Event
    cluster: bool  # Its workers on this machine are not our children.
    _restless: set[psutil.Process] = field(default_factory=set)

    def wait(self) -> None:
        """Raises `CutShort` if the search must end first."""
        busy = {*psutil.Process().children(recursive=True), *self._of_cluster()} - self._restless
        workers, end = list(busy), time.monotonic() + _MOST_SECONDS
        while busy and time.monotonic() < end:
            before = {each: _cpu_seconds(each) for each in workers}
            time.sleep(_LOOK_SECONDS)
            busy = {w for w in workers if _cpu_seconds(w) - before[w] > _RESTING * _LOOK_SECONDS}
            if busy and (self.interrupted.is_set() or time.monotonic() > self.deadline):
                raise CutShort
        if busy:
            self._restless.update(busy)
            say("Another job keeps this machine busy, so latencies may be too high.", "yellow")

    def _of_cluster(self) -> list[psutil.Process]:
        everyone = psutil.process_iter(["name"]) if self.cluster else ()
        return [each for each in everyone if (each.info["name"] or "").startswith("ray::")]


def _cpu_seconds(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(sum(process.cpu_times()[:2]))
    return 0
