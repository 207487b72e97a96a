"""It installs every dependency afresh, so it needs a package index."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_default_search_runs_in_a_new_environment(origin, tmp_path):
    def run(*words):
        ended = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    run(sys.executable, "-m", "venv", "new")
    pip, nas, source = tmp_path / "new/bin/pip", tmp_path / "new/bin/nas", f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        run(pip, "wheel", "--no-deps", source)
        (source,) = tmp_path.glob("*.whl")
    run(pip, "install", source)
    start = time.monotonic()
    assert "Usage" in run(nas, "search", "--help")
    helped = time.monotonic()
    output = run(nas, "search", "--out", "run")
    print(f"{output}\n--help {helped - start:.2f} s, the search {time.monotonic() - helped:.0f} s")
    assert "Confirmation" in output and "\x1b" not in output
    assert (tmp_path / "run/best.onnx").exists()
