"""Draw hypervolume against wall time, from what search_race.py wrote.

python benchmarks/plot_race.py runs/race/race.json race.svg
"""

import json
import sys
from pathlib import Path

import plotting
from hypervolume import growth


def main() -> None:
    file, out = map(Path, sys.argv[1:])
    sides = json.loads(file.read_text())["sides"]
    figure, axes = plotting.subplots(figsize=(7, 3.8))
    for name, curve in growth(sides).items():
        axes.step([row[0] / 60 for row in sides[name]], curve, ".-", where="post", label=name)
    axes.set(xlabel="Minutes", ylabel="Hypervolume", xscale="log")
    plotting.label_plainly(axes.xaxis)
    axes.grid(alpha=0.3)
    axes.legend()
    plotting.save(figure, out)


if __name__ == "__main__":
    main()
