"""Draw the regret curves that search_efficiency.py --out wrote.

python benchmarks/plot_regret.py docs/regret.svg benchmarks/results/regret-*.json
"""

import json
import sys
from pathlib import Path

import plotting


def main() -> None:
    out, *files = map(Path, sys.argv[1:])
    figure, grid = plotting.subplots(2, len(files), figsize=(9, 5.4), sharex=True, squeeze=False)
    for file, column in zip(files, grid.T, strict=True):
        for (noise, curves), axes in zip(json.loads(file.read_text()).items(), column, strict=True):
            for index, (name, curve) in enumerate(curves.items()):
                axes.plot(range(1, len(curve) + 1), curve, label=name, linewidth=1 if index else 2)
            noisy = f", noise {noise}" if float(noise) else ""
            axes.set(title=file.stem.removeprefix("regret-") + noisy, yscale="log")
            plotting.label_plainly(axes.yaxis)
            axes.grid(alpha=0.3)
    figure.supxlabel("Trials", fontsize=10)
    figure.supylabel("Median hypervolume regret (%)", fontsize=10)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    plotting.save(figure, out)


if __name__ == "__main__":
    main()
