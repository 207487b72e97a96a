"""An embedded Ray that talks to no one."""

import logging
import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
import ray
from ray._private import node, ray_constants, utils

from nas.machine import Machine
from nas.tuning.scratch import scratch_folder
from nas.tuning.sweeper import swept
from search_spaces.errors import UserError

_OBJECT_STORE_BYTES = 80 * 2**20  # Ray's least. Images travel through the cache, not the store.
# Ray would otherwise write one into the home folder. It reads the token once per process.
_TOKEN = secrets.token_hex(32)


def available_cores() -> int:
    """A container's limit applies, as for Ray, and so do the cores that the user has pinned."""
    cores = max(int(utils.get_num_cpus(override_docker_cpu_warning=True)), 1)
    return cores if psutil.MACOS else min(cores, len(psutil.Process().cpu_affinity()))


def require_no_ray() -> None:
    if ray.is_initialized():
        raise UserError("Ray is already running in this process. Call ray.shutdown() first.")


def start_ray(**settings: Any) -> None:
    """Quietly, and without its handler of SIGTERM, which would exit in the middle of a write."""
    handler = signal.getsignal(signal.SIGTERM)
    ray.init(log_to_driver=False, logging_level=logging.CRITICAL, **settings)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)


@contextmanager
def local_ray(machine: Machine) -> Iterator[Path]:
    """Start Ray, yield a scratch folder, and leave no process or file behind."""
    require_no_ray()
    with (
        scratch_folder() as scratch,
        swept(scratch),
        # That server asks cloud metadata addresses where it is, whatever the settings say.
        mock.patch.object(node.Node, "start_api_server", autospec=True),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),  # If Ray was imported first.
        mock.patch.dict(os.environ, _visible_gpus(machine), RAY_AUTH_TOKEN=_TOKEN),
    ):
        try:
            start_ray(
                address="local",
                num_cpus=machine.slots,
                num_gpus=machine.gpus,
                resources={"TPU": 0},  # On finding a TPU, Ray would ask the cloud about it.
                object_store_memory=_OBJECT_STORE_BYTES,
                include_dashboard=False,
                _temp_dir=str(scratch),
            )
            yield scratch
        finally:
            ray.shutdown()


def _visible_gpus(machine: Machine) -> dict[str, str]:
    index = machine.device.index
    if index is None:
        return {}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return {"CUDA_VISIBLE_DEVICES": visible.split(",")[index] if visible else str(index)}
