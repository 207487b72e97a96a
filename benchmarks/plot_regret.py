"""Draw the regret curves that search_efficiency.py --out wrote.

python benchmarks/plot_regret.py docs/regret.svg benchmarks/results/regret-*.json
"""

import json
import sys
from pathlib import Path

from matplotlib import pyplot, ticker

pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "steelnas", "font.size": 9}


def main() -> None:
    out, *files = map(Path, sys.argv[1:])
    figure, grid = pyplot.subplots(
        2, len(files), figsize=(9, 5.4), sharex=True, layout="constrained", squeeze=False
    )
    for file, column in zip(files, grid.T, strict=True):
        for (noise, curves), axes in zip(json.loads(file.read_text()).items(), column, strict=True):
            for index, (name, curve) in enumerate(curves.items()):
                axes.plot(range(1, len(curve) + 1), curve, label=name, linewidth=1 if index else 2)
            noisy = f", noise {noise}" if float(noise) else ""
            axes.set(title=file.stem.removeprefix("regret-") + noisy, yscale="log")
            axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set(major_formatter="{x:g}", minor_formatter=ticker.NullFormatter())
            axes.grid(alpha=0.3)
    figure.supxlabel("Trials", fontsize=10)
    figure.supylabel("Median hypervolume regret (%)", fontsize=10)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.savefig(out, metadata={"Date": None} if out.suffix == ".svg" else None)


if __name__ == "__main__":
    main()
