"""How many trials this machine trains at once, and on what."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch

from trials.data.findings import counted
from trials.devices import choose_device

# Beyond this, more workers would mean more blind proposals: cores go to threads instead.
_MOST_WORKERS = 8
_BYTES_PER_WORKER = 2.5 * 2**30


@dataclass(frozen=True)
class Machine:
    device: torch.device
    cores: int
    gpus: int
    workers: int

    @property
    def threads(self) -> int:
        return max(self.cores // self.workers, 1)

    @classmethod
    def of(cls, device_name: str, cores: int, workers: int | None) -> "Machine":
        device = choose_device(device_name)
        if device.type == "cuda":
            gpus = torch.cuda.device_count() if device.index is None else 1
            return cls(device, cores, gpus, workers or gpus)
        fit_in_memory = max(int(psutil.virtual_memory().available / _BYTES_PER_WORKER), 1)
        return cls(device, cores, 0, workers or min(cores, fit_in_memory, _MOST_WORKERS))

    @property
    def description(self) -> str:
        units = counted(self.gpus, "GPU") if self.gpus else counted(self.cores, "core")
        return f"{describe(self.device)}, {units}"


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    details = Path("/proc/cpuinfo")  # On Linux, `platform` gives only the architecture.
    named = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    return named[1] if named else platform.processor() or platform.machine()
