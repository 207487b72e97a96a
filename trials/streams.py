"""Let a GPU run several chains of small kernels at once."""

from collections.abc import Callable, Sequence
from functools import cache

import torch

_LANES = 4


@cache  # Each stream keeps a workspace for matrix products, for good.
def stream(device: torch.device, number: int = 0) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def side_by_side(device: torch.device, tasks: Sequence[Callable[[], None]]) -> None:
    """None may write what another reads. What follows waits for them all."""
    if device.type != "cuda":
        for task in tasks:
            task()
        return
    caller = torch.cuda.current_stream(device)
    lanes = [stream(device, 1 + number) for number in range(_LANES)]
    for number, lane in enumerate(lanes):
        lane.wait_stream(caller)
        with torch.cuda.stream(lane):
            for task in tasks[number::_LANES]:
                task()
    for lane in lanes:
        caller.wait_stream(lane)
