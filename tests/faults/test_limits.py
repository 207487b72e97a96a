import contextlib
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil

MB = 2**20


def size(folder):
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):
            total += path.lstat().st_blocks * 512
    return total / MB


def test_memory_stays_flat_and_the_disk_grows_only_by_the_record(
    plates, start, trials_of, tmp_path
):
    run = tmp_path / "run"
    tiny = ["--fix", "width=0.0625", "--imgsz", "32", "--epochs", "1", "--batch", "48"]
    settings = ["--data", plates, "--out", run, "--trials", "300", "--seeds", "0", *tiny]
    search = start([sys.executable, "-m", "nas.search", *settings], tmp_path / "log")
    seen = {}
    while search.poll() is None and 290 not in seen:
        time.sleep(1)
        done = (tmp_path / "log").read_text().count(": mAP@0.5")
        for mark in {100, 290} - seen.keys():
            if done >= mark:
                started = str([each.cmdline() for each in psutil.Process(search.pid).children()])
                scratch = Path(re.search(r"/tmp/steelnas-\w+(?=/session)", started)[0])
                memory = psutil.Process(search.pid).memory_info().rss / MB
                seen[mark] = memory, size(scratch), size(run), size(run) - size(run / "artifacts")
    assert search.wait() == 0, (tmp_path / "log").read_text()
    assert [row["state"] for row in trials_of(run)] == ["COMPLETE"] * 300
    for mark, figures in seen.items():
        print(
            "\nAfter {} trials, MB: driver {:.0f}, Ray {:.1f}, run {:.1f}, record {:.1f}".format(
                mark, *figures
            )
        )
    memory, ray, _, record = (
        late - early for early, late in zip(seen[100], seen[290], strict=True)
    )
    assert memory < 0.05 * seen[100][0] and ray < 5 and record < 2
    assert len(list(run.glob("artifacts/*.safetensors"))) < 60
    assert not scratch.exists()


def test_a_full_disk_is_named_and_the_run_resumes(search_command, trials_of, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    search = shlex.join(search_command("--out", disk / "run", "--epochs", 1, "--seeds", 0))
    script = (
        f"mount -t tmpfs -o size=2m tmpfs disk; {search} 2> errors; echo $? > status; "
        f"mount -t tmpfs -o remount,size=99m tmpfs disk; {search} && cp -r disk/run ."
    )
    ended = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script], cwd=tmp_path, capture_output=True
    )
    errors = (tmp_path / "errors").read_text()
    assert (tmp_path / "status").read_text() == "2\n", errors
    assert errors.count("\n") == 1 and "Free some space" in errors
    assert ended.returncode == 0, ended.stderr
    assert [row["state"] for row in trials_of(tmp_path / "run")] == ["COMPLETE"] * 4
