"""It installs every dependency afresh, so it needs a package index."""

import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_default_search_runs_from_a_wheel_and_from_a_git_url(tmp_path):
    def run(*words):
        ended = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    run("git", "clone", ROOT, "source")
    run(sys.executable, "-m", "venv", "new")
    pip, nas = tmp_path / "new/bin/pip", tmp_path / "new/bin/nas"
    run(pip, "wheel", "--no-deps", "./source")
    for name, source in [("wheel", *tmp_path.glob("*.whl")), ("git", f"git+{ROOT.as_uri()}")]:
        run(pip, "install", source)
        start = time.monotonic()
        assert "Usage" in run(nas, "search", "--help")
        helped = time.monotonic()
        assert "Confirmation" in run(nas, "search", "--out", name)
        assert (tmp_path / name / "best.onnx").exists()
        print(
            f"\n{name}: --help {helped - start:.2f} s, the search {time.monotonic() - helped:.0f} s"
        )
        run(pip, "uninstall", "--yes", "steelnas")
