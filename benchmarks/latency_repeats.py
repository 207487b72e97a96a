"""Time a latency search's designs again, on an idle machine.

python benchmarks/latency_repeats.py RUN
"""

import sys
from operator import call
from pathlib import Path

from trials.privacy import keep_ultralytics_private

keep_ultralytics_private()

import numpy as np

from nas.shipping import latency
from nas.sources import from_trial
from nas.store.folders import RunFolder
from nas.store.ledger import read_run
from trials.latency import untrained_milliseconds


def main() -> None:
    run = read_run(RunFolder(Path(sys.argv[1])))
    ratios = {"repeated": [], "in the search": [], "trained": []}
    for trial in run.trials:
        source = from_trial(run, trial)
        idle, again = (untrained_milliseconds(source.blueprint, call) for _ in range(2))
        ratios["repeated"].append(again / idle)
        ratios["in the search"].append(trial.latency / idle)
        ratios["trained"] += [latency(source) / idle] if source.weights else []
    print(f"Against a timing on the idle machine, on one thread of {run.processor}:")
    for name, each in ratios.items():
        off = np.subtract(each, 1)
        print(
            f"{name}: {len(off)} designs, {off.mean():+.1%} on average; "
            f"{np.median(abs(off)):.1%} off in the median, {abs(off).max():.1%} at most"
        )


if __name__ == "__main__":
    main()
