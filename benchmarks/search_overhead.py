"""How much of a search's time is spent in trials, and how soon does a warm worker begin?

python benchmarks/search_overhead.py --data neu-det --imgsz 192 --epochs 8 --time 10m

The arguments go to `nas.search`, with the references yolo11n and odf and no confirmation.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from trials.privacy import keep_ultralytics_private


def watch(run: Path) -> tuple[float, float]:
    """The command's seconds, and the GB of its largest worker while the references train."""
    own = ["--out", run, "--seeds", "0", "--references", "yolo11n,odf"]
    start, largest = time.monotonic(), 0
    search = subprocess.Popen([sys.executable, "-m", "nas.search", *sys.argv[1:], *own])
    while search.poll() is None and not (run / "trials.csv").exists():
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(search.pid).children(recursive=True):
                largest = max(largest, child.memory_info().rss)
        time.sleep(2)
    if search.wait():
        sys.exit(search.returncode)
    return time.monotonic() - start, largest / 1e9


def main() -> None:
    keep_ultralytics_private()
    with tempfile.TemporaryDirectory() as folder:
        seconds, memory = watch(Path(folder, "run"))

        import torch

        from nas.store.folders import RunFolder
        from nas.store.ledger import read_run
        from nas.tuning.local_ray import available_cores
        from nas.workload import Workload
        from trials.data.loading import load_dataset
        from trials.training import Training

        run = read_run(RunFolder(Path(folder, "run")))
    torch.set_num_threads(1)
    workload, starts = Workload(load_dataset(run.record.data.options), run.record.recipe), []
    for trial in [run.trials[0], *run.trials[1:9]]:
        job = workload.job(trial.design, run.record.plan.top, trial.epochs, 0)
        start = time.monotonic()
        Training(job, torch.device("cpu")).advance(0)
        starts.append(time.monotonic() - start)
    share = sum(trial.seconds for trial in run.trials if trial.score) / available_cores() / seconds
    print(f"{seconds:.0f} s, of which all cores spent {share:.1%} in trials that finished")
    print(f"The largest worker held {memory:.2f} GB")
    print("Seconds from a design to the end of its first step:", *(f"{s:.2f}" for s in starts[1:]))


if __name__ == "__main__":
    main()
