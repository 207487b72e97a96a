"""Every command, in a network namespace that has only loopback, with each attempt recorded."""

import re
import shlex
import subprocess
import sys

# Bring loopback up, which takes no program but Python.
LOOPBACK = (
    "import fcntl, socket, struct; "
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH14x', b'lo', 0x41))"
)
VISIT = """
import re, subprocess, sys, urllib.request
command = [sys.executable, "-um", "nas.dashboard", "run", "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    address = re.search(r"http\\S+", server.stdout.readline())[0]
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).read()
    server.terminate()
"""


def test_no_command_tries_to_reach_or_listens_on_anything_but_loopback(
    monkeypatch, search_command, stock_checkpoint, dataset, plates, tmp_path
):
    for name in ("ORT_DISABLE_TELEMETRY", "YOLO_OFFLINE", "CI"):  # A user has none of these.
        monkeypatch.delenv(name, raising=False)
    python, mine = sys.executable, stock_checkpoint(names=dataset.classes)
    own = ["--weights", stock_checkpoint(), "--baseline", mine]
    commands = [
        [python, "-m", "nas.data", plates],
        search_command("--out", "run", "--epochs", 1, "--trials", 2, "--seeds", 1, *own),
        [python, "-m", "nas.train", "run", "--epochs", 1, "--test"],
        [python, "-m", "nas.export", "run", "--out", "m.onnx", "--dynamic"],
        [python, "-m", "nas.report", "run"],
        [python, "-c", VISIT],
    ]
    script = "; ".join(shlex.join(map(str, each)) for each in commands)
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    traced = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-s0",
        "-e",
        calls,
        "-o",
        "trace",
        "sh",
        "-ec",
        script,
    ]
    inside = f"{shlex.join([python, '-c', LOOPBACK])}; {shlex.join(traced)}"
    ended = subprocess.run(
        ["unshare", "-rn", "sh", "-ec", inside], cwd=tmp_path, capture_output=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr

    trace = (tmp_path / "trace").read_text()
    attempts = re.findall(
        r'(\w+)\(.*?_port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"(.+?)"', trace
    )
    outside = {
        each for each in attempts if not re.fullmatch(r"(::ffff:)?127\.0\.0\.1|::1", each[2])
    }
    look_ups = {each for each in attempts if each[1] == "53"}
    print(f"\n{len(attempts)} attempts recorded")
    assert {"bind", "connect"} <= {each[0] for each in attempts}
    assert (outside, look_ups) == (set(), set())
