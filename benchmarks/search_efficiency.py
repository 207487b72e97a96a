"""Replay our sampler and Optuna's on a table of trained architectures.

python benchmarks/search_efficiency.py TABLE.csv --seeds 8

The table has the columns choice_*, flops, params, score_* (percent, one per training seed), and
perhaps early_score.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # Each core has a replay of its own.

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from replay import OURS, PEERS, TRIALS, our_sampler, replay, replay_stopping, saving
from tables import read_table

NOISES = {"the table's own noise": 0, "noise of 1.2 points, as between our seeds on NEU-DET": 1.2}
SHOWN = (20, 40, 100)
STOPPING_BUDGET = 40  # In full trainings.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--quotes", type=int, help="exact costs per proposal  [default: all]")
    parser.add_argument("--early-cost", type=float, default=12 / 200, help="of a full training")
    parser.add_argument("--only-stopping", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the peers' runs for reuse")
    parser.add_argument("--out", type=Path, help="a JSON file for the regret curves")
    given = parser.parse_args()
    seeds = range(given.seeds)
    if read_table(given.table).early is not None:
        with ProcessPoolExecutor() as pool:
            regret, cost, saved = saving(
                *zip(*pool.map(partial(stopping, given), seeds), strict=True)
            )
        print(f"Stopping reaches a regret of {regret:.2f} for {cost:.1f} full trainings.", end=" ")
        print(f"It saves {saved:.0%}.\n")
    if given.only_stopping:
        return
    with ProcessPoolExecutor() as pool:
        runs = {
            (name, noise): [pool.submit(regrets, given, name, seed, noise) for seed in seeds]
            for name in (*PEERS, OURS)
            for noise in NOISES.values()
        }
    curves, speedups = {}, []
    for title, noise in NOISES.items():
        found = {
            name: np.array([run.result() for run in runs[name, noise]]) for name in (OURS, *PEERS)
        }
        tried, shown = ({name: each[:, part] for name, each in found.items()} for part in (0, 1))
        print_regrets(title, tried)
        speedups.append(speedup(tried))
        print(f"Sooner by {speedups[-1]:.2f}; on the seeming front, by {speedup(shown):.2f}\n")
        curves[noise] = {
            name: np.median(each, axis=0).round(3).tolist() for name, each in tried.items()
        }
    if given.out:
        given.out.write_text(json.dumps(curves) + "\n")
    print(f"speedup: {speedups[0]:.2f}")


def regrets(given: argparse.Namespace, name: str, seed: int, noise: float) -> np.ndarray:
    """(2, trials): of all that was tried, and of what seemed to be the front."""
    table = read_table(given.table)
    kept = (
        given.keep
        and name != OURS
        and given.keep / f"{given.table.stem}-{name}-{seed}-{noise}.json"
    )
    if kept and kept.exists():
        seen = json.loads(kept.read_text())
    else:
        sampler = our_sampler(table, seed, given.quotes) if name == OURS else PEERS[name](seed=seed)
        seen = replay(table, sampler, seed, noise)
    if kept:
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(seen))
    rows = np.array([row for row, _ in seen])
    losses = np.c_[[-score for _, score in seen], table.costs[rows]]
    beats = (losses[:, None] <= losses).all(axis=2) & (losses[:, None] < losses).any(axis=2)
    curves = [
        (table.regret(rows[:n]), table.regret(rows[:n][~beats[:n, :n].any(axis=0)]))
        for n in range(1, TRIALS + 1)
    ]
    return np.transpose(curves)


def stopping(given: argparse.Namespace, seed: int) -> list[np.ndarray]:
    """Without it, and with it."""
    table = read_table(given.table)
    return [
        replay_stopping(table, our_sampler(table, seed, given.quotes), seed, cost, STOPPING_BUDGET)
        for cost in (None, given.early_cost)
    ]


def speedup(curves: dict[str, np.ndarray]) -> float:
    """Where we never get there, the share of its trials in which the peer reaches our end."""
    medians = {name: np.median(each, axis=0) for name, each in curves.items()}
    ours, peer = medians[OURS], min((medians[name] for name in PEERS), key=lambda each: each[-1])
    if ours.min() <= peer[-1]:
        return TRIALS / (np.argmax(ours <= peer[-1]) + 1)
    return (np.argmax(peer <= ours[-1]) + 1) / TRIALS


def print_regrets(title: str, curves: dict[str, np.ndarray]) -> None:
    print(f"Median hypervolume regret in percent (quartiles over seeds), with {title}")
    print(f"{'Trials':10}" + "".join(f"{trials:>24}" for trials in SHOWN))
    for name, each in curves.items():
        quartiles = (np.percentile(each[:, trials - 1], (50, 25, 75)) for trials in SHOWN)
        cells = ("{:.2f} ({:.2f} to {:.2f})".format(*figures) for figures in quartiles)
        print(f"{name:10}" + "".join(f"{cell:>24}" for cell in cells))


if __name__ == "__main__":
    main()
