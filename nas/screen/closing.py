"""What a command found, and what to do next."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nas import wording
from nas.cli import console
from nas.screen.text import print_facts, say, table
from nas.store.folders import ModelFolder, RunFolder
from nas.store.records import ModelRecord, RunRecord
from nas.strategy.front import picks, scored
from nas.strategy.trial import Trial
from trials.recipe import Recipe
from trials.records import Score


def print_results(folder: RunFolder, record: RunRecord, trials: Sequence[Trial]) -> None:
    say()
    say(f"The front and the references, on {record.data.title}", "bold")
    cells = wording.rows(trials)
    rows = [cells[trial.number] for trial in wording.standings(trials)]
    console.print(table(wording.HEADER, rows, (1, 7)), soft_wrap=False)
    states = Counter(trial.state for trial in trials)
    say()
    say(
        f"{len(scored(trials))} designs trained, {states['FAIL']} failed, {states['WAITING']} "
        f"waiting. {wording.method(record)}"
    )
    for note in record.notes:
        say(f"- {note}", "yellow")
    say()
    for line in wording.verdict(trials):
        say(line, "bold")
    chosen = picks(trials)
    print_facts((pick, wording.changes(trial.design)) for pick, trial in chosen.items())
    if not chosen:
        return
    say()
    say(f"Report: {folder.report}")
    say(f"best.pt and best.onnx had only the search's {record.plan.epochs} epochs. Next:")
    path = _argument(folder.path)
    for purpose, *arguments in (
        ("train the best design in full", "nas.train", path),
        ("export another", "nas.export", path, "--pick", "lean", "--out", "lean.onnx"),
        ("explore the trials", "nas.dashboard", path),
    ):
        say(f"  {wording.command('python', '-m', *arguments)}  # {purpose}")


def print_model(folder: ModelFolder, record: ModelRecord) -> None:
    assert record.validation is not None
    say(f"{record.name} after {record.epochs} epochs on {record.data.title}", "bold")
    for split, score in (("val", record.validation), ("test", record.test)):
        if score:
            print_facts(
                [(split, f"mAP@0.5 {wording.percent(score)} at NMS {record.recipe.nms_iou}")]
            )
    print_facts([("Cost", f"{record.gflops:#.3g} GFLOPs, {record.params / 1e6:.2f} M parameters")])
    say(f"Report: {folder.report}")
    print_prediction(folder.path / "best.onnx", record.recipe, record.validation)


def print_prediction(model: Path, recipe: Recipe, score: Score) -> None:
    thresholds = f"iou={recipe.nms_iou}", f"conf={score.confidence}"
    say("To predict, with our NMS threshold and the confidence that had the best F1:")
    say(f"  {wording.command('yolo', 'predict', f'model={model}', 'source=IMAGES', *thresholds)}")


def _argument(path: Path) -> Path:
    return path.absolute() if str(path).startswith("-") else path
