"""Two real Ray nodes on this machine, on loopback. The second cannot see the first one's files."""

import contextlib
import json
import os
import secrets
import shlex
import socket
import sys
import tempfile

import psutil
import pytest

from nas import tuning  # noqa: F401 (the settings with which Ray must be started)

# `ray start` joins a node only over a real interface. These are the same nodes, on loopback.
NODE = """
import json, signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

Node.start_api_server = lambda *_, **__: None  # It would ask cloud metadata addresses where it is.
settings = json.loads(sys.argv[1])
params = RayParams(object_store_memory=10**8, resources={"TPU": 0}, **settings)
node = Node(params, head="gcs_address" not in settings)
print("started", flush=True)
signal.pause()
"""
# Each trial notes where it runs.
PLUGIN = """
import os, pathlib, sys
from ultralytics.nn.modules import C3k2
from search_spaces.blocks import register

@register("Noting", "stage")
class Noting(C3k2):
    def __init__(self, c_in, c_out):
        super().__init__(c_in, c_out)
        if node := os.environ.get("NODE"):
            with open(NOTES, "a") as notes:
                print(node, os.environ.get("CUDA_VISIBLE_DEVICES"), file=notes)
"""


@pytest.fixture
def cluster(start, wait_for, plates, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/ray_bootstrap_config.yaml").write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    environment = os.environ | token | {"HOME": str(tmp_path / "home")}
    nodes = {}

    def add(name, hidden=(), **settings):
        head = {"gcs_server_port": int(address.partition(":")[2]), "temp_dir": scratch}
        settings |= {"gcs_address": address} if nodes else head
        command = [
            sys.executable,
            "-c",
            NODE,
            json.dumps(settings | {"node_ip_address": "127.0.0.1"}),
        ]
        own = {"NODE": name}
        if hidden:
            own["STEELNAS_CACHE"] = str(tmp_path / f"cache-{name}")
            mounts = "".join(f"mount -t tmpfs tmpfs {shlex.quote(str(each))}; " for each in hidden)
            command = ["unshare", "-rm", "sh", "-ec", f"{mounts}exec {shlex.join(command)}"]
        nodes[name] = start(command, tmp_path / f"{name}.log", env=environment | own)
        wait_for(lambda: "started" in (tmp_path / f"{name}.log").read_text(), 40)

    def kill(name):
        with contextlib.suppress(psutil.NoSuchProcess):
            top = psutil.Process(nodes[name].pid)
            for process in [*top.children(recursive=True), top]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()

    add.address, add.kill, add.environment = address, kill, environment
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch:
        yield add
        for name in nodes:
            kill(name)


@pytest.fixture
def search_there(cluster, search_command, start, tmp_path):
    notes, plugin = tmp_path / "notes", tmp_path / "noting.py"
    plugin.write_text(PLUGIN.replace("NOTES", repr(str(notes))))
    notes.touch()
    fixed = ["--plugin", plugin, "--fix", "layer2=Noting", "--address", cluster.address]

    def search(*words):
        command = search_command(*fixed, "--out", tmp_path / "runs/run", "--seeds", 0, *words)
        return start(command, tmp_path / "log", env=cluster.environment)

    search.notes = lambda: [line.split() for line in notes.read_text().splitlines()]
    return search


def test_a_node_that_shares_no_folder_trains_and_its_death_loses_nothing(
    cluster, search_there, plates, wait_for, trials_of, tmp_path
):
    run, log = tmp_path / "runs/run", tmp_path / "log"
    run.parent.mkdir()
    cluster("head", num_cpus=1)
    cluster("far", num_cpus=1, hidden=[plates, os.environ["STEELNAS_CACHE"], run.parent])
    search = search_there("--epochs", 70)

    def copies():
        return {path: path.stat().st_ino for path in (tmp_path / "cache-far").rglob("pixels.npy")}

    def saved(pattern):
        assert search.poll() is None, log.read_text()
        return len(list(run.glob(f"artifacts/{pattern}"))) == 2

    wait_for(lambda: saved("search-[01]-checkpoint.*"))
    first = copies()
    wait_for(lambda: saved("search-[23]-checkpoint.*"))
    assert len(first) == 2 and copies() == first
    assert log.read_text().count(": mAP@0.5") == 2
    cluster.kill("far")
    assert search.wait(400) == 0, log.read_text()
    assert "lost its worker, and goes on from its checkpoint" in log.read_text()
    assert "\x1b" not in log.read_text()
    assert [row["state"] for row in trials_of(run)] == ["COMPLETE"] * 4
    assert (run / "artifacts/search-0.safetensors").exists() and (run / "best.onnx").exists()


def test_every_gpu_of_a_cluster_is_used(cluster, search_there, tmp_path):
    cluster("head", num_cpus=2, num_gpus=2)
    assert search_there("--epochs", 20, "--device", "auto").wait(400) == 0, (
        tmp_path / "log"
    ).read_text()
    assert {gpu for _, gpu in search_there.notes()} == {"0", "1"}
