import ipaddress
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from nas.machine import Machine
from nas.tuning import local_ray


def test_ray_starts_no_api_server_listens_on_loopback_and_leaves_nothing(monkeypatch):
    from ray._private import services
    from ray._raylet import AuthenticationMode, get_authentication_mode

    # Should the guard ever break, the server still must not start.
    monkeypatch.setattr(services, "start_api_server", lambda *_, **__: pytest.fail("API server"))
    others = set(psutil.Process().children(recursive=True))
    handler = signal.getsignal(signal.SIGTERM)
    with local_ray.local_ray(Machine.of("cpu", 1, 1)) as scratch:
        assert get_authentication_mode() == AuthenticationMode.TOKEN
        assert signal.getsignal(signal.SIGTERM) == handler
        children = set(psutil.Process().children(recursive=True)) - others
        commands = [" ".join(each.cmdline()[:3]) for each in children]
        listening = [
            ipaddress.ip_address(connection.laddr.ip)
            for each in children
            for connection in each.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
    assert any("raylet" in each for each in commands)
    assert not any("dashboard.py" in each for each in commands)
    assert listening and all((getattr(a, "ipv4_mapped", None) or a).is_loopback for a in listening)
    assert psutil.wait_procs(children, timeout=30)[1] == []
    assert not scratch.exists()


KILLED = """
import sys
from nas.machine import Machine
from nas.tuning.local_ray import local_ray
with local_ray(Machine.of("cpu", 1, 1)):
    print("started", flush=True)
    sys.stdin.read()
"""


def test_nothing_of_ray_outlives_a_killed_driver_by_30_seconds():
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", KILLED], **pipes) as driver:
        assert driver.stdout.readline().strip() == b"started"
        children = psutil.Process(driver.pid).children(recursive=True)
        assert any("Agent" in each.name() for each in children)
        driver.kill()
    end = time.monotonic() + 30
    while any(map(lives, children)) and time.monotonic() < end:
        time.sleep(0.1)
    assert not [each.name() for each in children if lives(each)]


@pytest.mark.skipif(psutil.MACOS, reason="macOS cannot pin a process")
def test_a_search_that_is_pinned_to_one_core_counts_on_one():
    before = psutil.Process().cpu_affinity()
    psutil.Process().cpu_affinity(before[:1])
    try:
        assert local_ray.available_cores() == 1
    finally:
        psutil.Process().cpu_affinity(before)
