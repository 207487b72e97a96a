"""Draw the time to accuracy from the results of `trial_speed.py --out`.

python benchmarks/plot_trial_speed.py docs/time-to-accuracy.svg "NEU-DET=results.json" ...
"""

import json
import sys
from pathlib import Path
from statistics import mean

import plotting

STYLES = {
    "ours": ("steelnas", "#1f6fd6", "o"),
    "tuned": ("Ultralytics, tuned", "#e07b00", "D"),
    "default": ("Ultralytics, default", "#666666", "s"),
}


def main() -> None:
    panels = dict(each.rsplit("=", 1) for each in sys.argv[2:])
    size = 4.6 * len(panels), 3.6
    figure, (row,) = plotting.subplots(1, len(panels), squeeze=False, figsize=size)
    for axes, (title, file) in zip(row, panels.items(), strict=True):
        results = json.loads(Path(file).read_text())
        for name, (label, colour, marker) in STYLES.items():
            runs = [each for each in results if each["name"] == name]
            means = [100 * mean(each["scores"]) for each in runs]
            if runs:
                axes.plot([r["seconds"] for r in runs], means, marker=marker, c=colour, label=label)
            if runs and name != "ours":
                axes.axhline(means[0], color=colour, linewidth=0.7, linestyle=":")
            for run in runs:
                seeds = [100 * each for each in run["scores"]]
                axes.scatter([run["seconds"]] * len(seeds), seeds, s=30, c=colour, marker="_")
        axes.set(title=title, xscale="log", xlabel="Seconds of a whole schedule, log scale")
        plotting.label_plainly(axes.xaxis)
        axes.set_ylabel("Validation mAP@0.5 (%)")
        axes.margins(0.1, 0.4)
        axes.legend(frameon=False, loc="upper right")
    plotting.save(figure, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
