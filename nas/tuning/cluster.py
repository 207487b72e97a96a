"""An existing Ray cluster, joined from one of its own machines."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import ray
import torch
from ray._private import ray_constants, worker
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from nas.machine import Machine, describe, gpu_memory
from nas.tuning.local_ray import available_cores, require_no_ray, start_ray
from search_spaces.errors import UserError
from trials.data.cache import images_root
from trials.depot import Depot
from trials.devices import choose_device
from trials.trainable import Posting, probe
from trials.training import Job

_CONNECT_SECONDS, _PROBE_SECONDS = 5, 300


@contextmanager
def joined(address: str, device: str, workers: int | None, artifacts: Path) -> Iterator[Machine]:
    require_no_ray()
    if device not in ("auto", "cpu", "cuda"):
        raise UserError(f"--device {device}: on a cluster, expected auto, cpu or cuda.")
    own_address = _own_address(address)
    remote = not ip_address(own_address).is_loopback
    with (
        # Set for loopback, it would make Ray find another address by way of a public one.
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", remote),
        mock.patch.object(worker, "_worker_logs_enabled", False),  # We report a lost node.
    ):
        try:
            yield _connect(address, own_address, device, workers, artifacts)
        finally:
            ray.shutdown()


def remote_step_seconds(job: Job, machine: Machine, posting: Posting) -> float:
    seconds: float = _on_a_worker(probe, machine, job, posting)
    return seconds


def _own_address(address: str) -> str:
    """As the cluster sees it. Ray would find it by way of a public address, and retry for long."""
    try:
        place = urlsplit(f"//{address}")
        if not place.hostname or not place.port or "/" in address:
            raise ValueError
        with socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS) as link:
            return str(link.getsockname()[0])
    except ValueError:
        raise UserError(f"--address {address}: expected the head node's HOST:PORT.") from None
    except OSError as error:
        raise UserError(f"--address {address}: no answer: {error.strerror or error}.") from None


def _connect(
    address: str, own_address: str, device: str, workers: int | None, artifacts: Path
) -> Machine:
    try:
        start_ray(
            address=address,
            _node_ip_address=own_address,
            runtime_env={"worker_process_setup_hook": "trials.privacy.keep_ultralytics_private"},
        )
    except Exception as error:  # Ray has no one class for a wrong token, version or machine.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"--address {address}: {cause} Run this on one of the cluster's machines, with its "
            "version of Ray and its token, and name the head as the other nodes do."
        ) from None
    nodes = [n["Resources"] for n in ray.nodes() if n["Alive"] and "CPU" in n["Resources"]]
    cores, gpus = (int(sum(node.get(kind, 0) for node in nodes)) for kind in ("CPU", "GPU"))
    gpus *= device != "cpu"
    if gpus:  # Only the cores beside a GPU can feed it, and all trials ask for as many.
        cores = gpus * max(int(min(n["CPU"] / n["GPU"] for n in nodes if "GPU" in n)), 1)
    if not cores or (device == "cuda" and not gpus):
        raise UserError(f"--address {address}: the cluster offers no {'GPU' if cores else 'CPU'}.")
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    depot = ray.remote(Depot).options(num_cpus=0, scheduling_strategy=here)
    machine = Machine.sized(torch.device("cpu"), cores, gpus, workers)
    machine = replace(
        machine,
        threads=min(machine.threads, *(int(each["CPU"]) for each in nodes)),
        own_cores=available_cores(),
        depot=depot.remote(images_root(), artifacts.absolute()),
    )
    name, memory = _on_a_worker(_hardware, machine, machine.worker_device)
    return replace(machine, hardware=f"{name} on a cluster", gpu_bytes=memory)


def _hardware(device: str) -> tuple[str, int]:
    chosen = choose_device(device)
    return describe(chosen), gpu_memory(chosen)


def _on_a_worker(function: Any, machine: Machine, *arguments: object) -> Any:
    try:
        task = ray.remote(function).options(num_gpus=min(machine.gpus, 1))
        return ray.get(task.remote(*arguments), timeout=_PROBE_SECONDS)
    except ray.exceptions.GetTimeoutError:
        raise UserError("--address: no worker of the cluster came free in 5 minutes.") from None
    except ray.exceptions.RayError as error:
        if isinstance(getattr(error, "cause", None), torch.OutOfMemoryError):
            raise torch.OutOfMemoryError from None
        cause = str(getattr(error, "cause", error)).strip().rpartition("\n")[2]
        raise UserError(
            f"--address: a worker cannot train: {cause} Every machine needs this version of "
            "steelnas."
        ) from None
