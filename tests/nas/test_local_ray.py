import ipaddress
import signal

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
