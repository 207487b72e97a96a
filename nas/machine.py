"""How many trials a machine or a cluster trains at once, and on what."""

import math
import platform
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil
import torch

from trials.data.findings import counted
from trials.devices import choose_device

# Beyond this, more workers would mean more blind proposals: cores go to threads instead.
_MOST_WORKERS = 8
_BYTES_PER_WORKER = 2.5 * 2**30
_TRIALS_PER_GPU = (4, 2, 1)
_TRYING_SECONDS, _ROUNDS_PER_SECOND = 0.25, 15_000


@dataclass(frozen=True)
class Machine:
    device: torch.device  # This process's own. On a cluster it is the CPU.
    cores: int
    gpus: int
    workers: int  # The trials at a time that the plan counts on.
    slots: int  # The most at a time: small trials share a GPU.
    threads: int
    own_cores: int
    hardware: str = ""
    gpu_bytes: int = 0  # Of each.
    depot: Any = None  # Only a cluster has one.

    @classmethod
    def of(cls, device_name: str, cores: int, workers: int | None) -> Machine:
        device = choose_device(device_name)
        gpus = torch.cuda.device_count() if device.index is None else 1
        fitting = max(int(psutil.virtual_memory().available / _BYTES_PER_WORKER), 1)
        machine = cls.sized(device, cores, gpus * (device.type == "cuda"), workers, fitting)
        return replace(machine, hardware=describe(device), gpu_bytes=gpu_memory(device))

    @classmethod
    def sized(
        cls,
        device: torch.device,
        cores: int,
        gpus: int,
        workers: int | None,
        fit_in_memory: float = math.inf,
    ) -> Machine:
        room = int(min(cores, fit_in_memory))
        if workers or not gpus:
            workers = slots = workers or min(room, _MOST_WORKERS)
        else:
            sharing = next((n for n in _TRIALS_PER_GPU if n * gpus <= room), 1)
            workers, slots = gpus, sharing * gpus
        return cls(device, cores, gpus, workers, slots, max(cores // slots, 1), cores)

    @property
    def worker_device(self) -> str:
        """Ray shows each worker only its own GPU."""
        if self.depot:
            return "auto" if self.gpus else "cpu"
        return self.device.type

    def gpu_share(self, needed_bytes: int, trials: float = math.inf) -> float:
        """Never so small that one GPU could take another's trials, as Ray fills them in turn."""
        if not self.gpus:
            return 0
        most = math.ceil(min(self.slots, trials) / self.gpus)
        if self.slots > self.workers:
            fitting = (n for n in _TRIALS_PER_GPU if n * needed_bytes <= self.gpu_bytes)
            most = min(most, next(fitting, 1))
        return math.floor(100 / most) / 100

    @property
    def description(self) -> str:
        units = counted(self.gpus, "GPU") if self.gpus else counted(self.cores, "core")
        return f"{self.hardware}, {units}"


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    details = Path("/proc/cpuinfo")  # On Linux, `platform` gives only the architecture.
    return processor_name(details.read_text() if details.exists() else "")


def processor_name(cpuinfo: str) -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.+)", cpuinfo, re.MULTILINE))
    name: str = facts.get("model name") or platform.processor() or platform.machine()
    # A virtual machine may give every generation one name, without a model number.
    if {"cpu family", "model"} <= facts.keys() and not re.search(r"\d{3}", name):
        return f"{name} (family {facts['cpu family']}, model {facts['model']})"
    return name


def this_processor() -> str:
    return describe(torch.device("cpu"))


def slowness() -> float:
    """How many times longer this process takes over plain Python than on a fast, idle core."""
    end, rounds = time.monotonic() + _TRYING_SECONDS, 0
    while time.monotonic() < end:
        sorted(map(str, range(1000)))
        rounds += 1
    return max(_ROUNDS_PER_SECOND * _TRYING_SECONDS / max(rounds, 1), 1)


def gpu_memory(device: torch.device) -> int:
    """The bytes that are free on it."""
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0
