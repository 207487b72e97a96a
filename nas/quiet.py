"""Take a timing while nothing of ours is training on this machine.

A worker trains for a few seconds and then waits for the driver. So while the driver is busy
timing a design, the workers come to rest by themselves, and nothing need be paused or resumed.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

import psutil

from nas.screen.text import say
from search_spaces.errors import UserError

_RESTING = 0.1  # Of a core.
_MOST_SECONDS = 120  # A validation can take long.


class CutShort(UserError):
    """Time ran out, or the user interrupted, while waiting for the machine to be quiet."""


@dataclass(frozen=True)
class Quiet:
    deadline: float
    interrupted: Event
    cluster: bool  # Its workers on this machine are not our children.
    _restless: set[psutil.Process] = field(default_factory=set)

    def timed(self, measure: Callable[[], float]) -> float:
        """The first measurement during which no worker stirred. Raises `CutShort` if too late."""
        workers = {*psutil.Process().children(recursive=True), *self._of_cluster()} - self._restless
        end = time.monotonic() + _MOST_SECONDS
        while True:
            start, before = time.monotonic(), {each: _cpu_seconds(each) for each in workers}
            found, allowed = measure(), _RESTING * (time.monotonic() - start)
            busy = {each for each in workers if _cpu_seconds(each) - before[each] > allowed}
            if not busy:
                return found
            if self.interrupted.is_set() or time.monotonic() > self.deadline:
                raise CutShort("this machine stayed too busy to time a design. Repeat the command.")
            if time.monotonic() > end:
                self._restless.update(busy)
                say("Another job keeps this machine busy, so latencies may be too high.", "yellow")
                return found

    def _of_cluster(self) -> list[psutil.Process]:
        everyone = psutil.process_iter(["name"]) if self.cluster else ()
        return [each for each in everyone if (each.info["name"] or "").startswith("ray::")]


def _cpu_seconds(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(sum(process.cpu_times()[:2]))
    return 0
