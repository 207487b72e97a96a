"""How much sooner than Ray Tune, OptunaSearch and stock Ultralytics do we reach their front?

python benchmarks/search_race.py --data neu-det --out runs/race --minutes 200

The peer searches for that long. Then ours searches anew for a tenth of it, a fifth and a half,
until one reaches the peer's hypervolume. Keep the machine idle. Repeating the command resumes the
peer, and keeps those of our searches that ended.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from trials.privacy import keep_ultralytics_private

keep_ultralytics_private()

import numpy as np
import optuna
import psutil
from hypervolume import growth, reached

from nas.machine import this_processor
from nas.store.folders import RunFolder
from nas.store.ledger import open_storage
from search_spaces.space_file import load_space
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset
from trials.data.sizes import top_size

SHARES = (10, 5, 2)
PEER = "Ray Tune, OptunaSearch and YOLO.train"


def peer(given: argparse.Namespace) -> list[list[float]]:
    """A row per finished trial: the second at which it ended, its mAP, GFLOPs and parameters."""
    script, out = Path(__file__).with_name("stock_search.py"), given.out / "stock"
    words = ["--data", given.data, "--out", out, "--space", shared_space(given)]
    words += [f"--minutes={given.minutes}", f"--epochs={given.epochs}"]
    subprocess.run([sys.executable, script, *words], check=True)
    rows = map(json.loads, (out / "trials.jsonl").read_text().splitlines())
    return [[row[name] for name in ("ended", "map50", "gflops", "params")] for row in rows]


def ours(given: argparse.Namespace, seconds: int) -> list[list[float]]:
    """Likewise, of a search with this budget and otherwise its defaults."""
    run = given.out / f"steelnas-{seconds}s"
    shutil.rmtree(run, ignore_errors=True)
    words = ["--data", given.data, "--out", run, f"--time={seconds}s", "--device=cpu"]
    words += ["--space", shared_space(given), "--references=none", "--seeds=0"]
    began = time.time()
    subprocess.run([sys.executable, "-m", "nas.search", *words], check=True)
    with open_storage(RunFolder(run)) as storage:
        trials = optuna.load_study(study_name="search", storage=storage).trials
    return sorted([t.datetime_complete.timestamp() - began, *t.values] for t in trials if t.values)


def shared_space(given: argparse.Namespace) -> Path:
    """`steel` with its input sizes listed, which a plan may then not lower."""
    top = top_size(load_dataset(DataOptions(given.data)))
    options, file = dict(load_space("steel").sized(top).options), given.out / "steel.yaml"
    for name, most in ("width", given.most_width), ("imgsz", given.most_imgsz):
        options[name] = [value for value in options[name] if most is None or value <= most]
    file.write_text(json.dumps({"choices": options}))
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, required=True, help="the peer's")
    parser.add_argument("--epochs", type=int, default=28, help="the peer's")
    parser.add_argument("--most-width", type=float, help="leave out wider designs, on both sides")
    parser.add_argument("--most-imgsz", type=int, help="and larger inputs")
    given = parser.parse_args()
    file = given.out / "race.json"
    settings = {"data": given.data.name, "minutes": given.minutes, "epochs": given.epochs}
    settings |= {"most_width": given.most_width, "most_imgsz": given.most_imgsz}
    settings |= {"processor": this_processor(), "cores": psutil.cpu_count()}
    race = json.loads(file.read_text()) if file.exists() else {"settings": settings, "sides": {}}
    if race["settings"] != settings:
        sys.exit(f"{file} is of another race: {race['settings']}. Name a new --out.")
    given.out.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(race) + "\n")
    sides = race["sides"]

    def run_once(name: str, search: Callable[[], list[list[float]]]) -> None:
        sides[name] = sides.get(name) or search()
        file.write_text(json.dumps(race) + "\n")

    run_once(PEER, partial(peer, given))
    # Its time ends with its last trial: what it abandoned is not held against it.
    peer_seconds = sides[PEER][-1][0]
    for share in SHARES:
        name = f"steelnas, 1/{share} of the time"
        run_once(name, partial(ours, given, int(peer_seconds / share)))
        if reached(sides, name, PEER):
            break
    for name, curve in growth(sides).items():
        best = 100 * np.max(sides[name], axis=0)[1]
        print(f"{name}: {len(curve)} trials, best mAP {best:.1f}, hypervolume {curve[-1]:.3f}")
    soonest = min(filter(None, (reached(sides, n, PEER) for n in sides if n != PEER)), default=0)
    print(f"speedup: {soonest and reached(sides, PEER, PEER) / soonest:.1f}")


if __name__ == "__main__":
    main()
