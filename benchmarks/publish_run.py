"""Copy a run's study and tables, without weights or images, and draw its front.

python benchmarks/publish_run.py runs/neu-det-steel benchmarks/results/neu-det
"""

import argparse
import csv
import json
import shutil
from pathlib import Path

import plotting

TABLES = ("summary.json", "trials.csv", "ablation.csv", "study.db")
COSTS = {"gflops": ("GFLOPs", 1), "params": ("Parameters, in millions", 1e-6)}
PLAIN = {"", "C3k2", "SPPF"}


def without_paths(run: Path) -> dict:
    record = json.loads((run / "run.json").read_text())
    record["data"]["options"]["path"] = record["data"]["name"]
    if record["baseline"]:
        record["baseline"]["path"] = Path(record["baseline"]["path"]).name
    return record


def draw_front(run: Path, out: Path) -> None:
    with (run / "trials.csv").open(encoding="utf-8") as file:
        trials = [row for row in csv.DictReader(file) if row["map50"]]
    picks: dict[str, list[str]] = {}
    for pick, name in json.loads((run / "summary.json").read_text())["picks"].items():
        picks.setdefault(name, []).append(pick)
    figure, panels = plotting.subplots(1, 2, figsize=(9, 3.8), sharey=True)
    for axes, (cost, (title, unit)) in zip(panels, COSTS.items(), strict=True):
        points = [(unit * float(row[cost]), 100 * float(row["map50"])) for row in trials]
        steps = sorted(p for p in points if not any(q[0] <= p[0] and q[1] > p[1] for q in points))
        axes.step(*zip(*steps, strict=True), where="post", color="C0", linewidth=1, label="Front")
        for row, point in zip(trials, points, strict=True):
            axes.plot(*point, linestyle="", **_style(row))
            name = row["reference"] or row["design"]
            if words := ", ".join([*[name] * bool(row["reference"]), *picks.get(name, [])]):
                shift, side = ((0, 6), "center") if row["reference"] else ((-5, 2), "right")
                axes.annotate(words, point, shift, textcoords="offset points", ha=side)
        axes.set(xlabel=title, xscale="log")
        axes.margins(0.08)
        plotting.label_plainly(axes.xaxis)
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Validation mAP@0.5 (%), one seed")
    handles, labels = panels[0].get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=4)
    plotting.save(figure, out)


def _style(row: dict[str, str]) -> dict[str, str]:
    if row["reference"]:
        return {"label": "References", "marker": "D", "color": "C3"}
    blocks = {value for name, value in row.items() if name.startswith(("layer", "pooling"))}
    if blocks <= PLAIN and row["aux_head"] == "False":
        return {"label": "Without the papers' blocks", "marker": "s", "color": "0.45"}
    return {"label": "With the papers' blocks", "marker": "o", "color": "C0"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    for name in TABLES:
        if (given.run / name).exists():
            shutil.copyfile(given.run / name, given.out / name)
    record = without_paths(given.run)
    (given.out / "run.json").write_text(json.dumps(record, indent=1) + "\n")
    if not record["grid"]:
        draw_front(given.run, given.out / "front.svg")


if __name__ == "__main__":
    main()
