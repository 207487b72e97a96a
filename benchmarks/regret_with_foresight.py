"""What regret does a greedy sampler reach on a table, if it has nothing left to learn?

python benchmarks/regret_with_foresight.py TABLE.csv

The seer starts from the same rows as every sampler. It is given a regression of the whole table
on its choices and their pairs, and sees the mean score of what it tries. Each time it takes the
row with the most expected hypervolume gain. It is a yardstick, not a bound, and a fair one only
where what the regression leaves is the noise of the means. Both of those are printed.
"""

import argparse
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from scipy import sparse, stats
from tables import Table, read_table

from nas.sampling.staircase import Staircase

SHOWN = (20, 25, 40, 100)
_RIDGE = 1e-3


def regression(table: Table) -> np.ndarray:
    """Each row's fitted mean score."""
    codes = [
        np.unique([row[n] for row in table.choices], return_inverse=True)[1] for n in table.space
    ]
    pairs = (a * (b.max() + 1) + b for a, b in combinations_with_replacement(codes, 2))
    features = sparse.hstack([sparse.eye_array(each.max() + 1).tocsr()[each] for each in pairs])
    gram = (features.T @ features).toarray() + _RIDGE * np.eye(features.shape[1])
    return features @ np.linalg.solve(gram, features.T @ table.scores.mean(axis=1))


def foresee(table: Table, fitted: np.ndarray, seed: int) -> list[int]:
    means, rows = table.scores.mean(axis=1), table.starts(seed)
    spread = (means - fitted).std()
    while len(rows) < max(SHOWN):
        stairs = Staircase(means[rows], table.costs[rows], means.min(), table.costs.max(axis=0))
        lead = (fitted[:, None] - stairs.levels) / spread
        excess = spread * (lead * stats.norm.cdf(lead) + stats.norm.pdf(lead))
        gains = (stairs.areas(table.costs) * excess).sum(axis=1)
        gains[rows] = -1
        rows.append(int(gains.argmax()))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    given = parser.parse_args()
    table = read_table(given.table)
    fitted = regression(table)
    left = (table.scores.mean(axis=1) - fitted).std()
    noise = np.sqrt(table.seed_variance / table.scores.shape[1])
    print(f"The regression leaves {left:.3f} points. The noise of a mean is {noise:.3f}.")
    runs = [foresee(table, fitted, seed) for seed in range(given.seeds)]
    for trials in SHOWN:
        regret = np.median([table.regret(rows[:trials]) for rows in runs])
        print(f"Median regret at {trials} trials: {regret:.2f}")


if __name__ == "__main__":
    main()
