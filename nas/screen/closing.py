"""What a command found, and what to do next."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nas import wording
from nas.cli import console
from nas.confirmation import verdict
from nas.confirmation.outcome import Outcome
from nas.screen.text import print_facts, say, table
from nas.store.folders import ModelFolder
from nas.store.records import ModelRecord
from nas.store.run import Run
from nas.strategy.trial import Trial
from trials.data.findings import counted
from trials.recipe import Recipe
from trials.records import Score


def print_results(run: Run) -> None:
    _print_search(run)
    if run.outcome:
        _print_confirmation(run, run.outcome)
    say()
    for note in wording.warnings(run):
        say(f"- {note}", "yellow")
    for line in wording.verdict(run):
        say(line, "bold")
    if chosen := run.picks:
        print_facts((pick, f"{t.label}: {wording.changes(t.design)}") for pick, t in chosen.items())
        _print_next_steps(run, run.best_model)


def _print_search(run: Run) -> None:
    say()
    say(f"The front and the references, on {run.record.data.title}", "bold")
    cells = wording.rows(run.trials, run.picks)
    shown = [cells[each.number] for each in wording.standings(run.trials)]
    _print_table(wording.header(run.trials), wording.baseline_rows(run) + shown, 1, 7)
    states = Counter(trial.state for trial in run.trials)
    stopped = f"{states['PRUNED']} stopped early, " * bool(states["PRUNED"])
    say(
        f"{counted(states['COMPLETE'], 'design')} trained, {stopped}{states['FAIL']} failed, "
        f"{states['WAITING']} waiting. {wording.search_method(run.record)}"
    )


def _print_confirmation(run: Run, outcome: Outcome) -> None:
    say()
    say("Confirmation", "bold")
    _print_table(verdict.header(outcome), verdict.design_rows(outcome), 0, 1)
    if outcome.comparisons:
        _print_table(verdict.COMPARISON_HEADER, verdict.comparison_rows(outcome), 0, 1, 4)
    say(verdict.method(outcome))
    if run.ablation:
        header, *rows = run.ablation.effects_table()
        say()
        _print_table(header, rows, 0)
        say(f"The ablation table: {run.folder.path / 'ablation.csv'}, and ablation.tex")


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]], *words: int) -> None:
    console.print(table(header, rows, words), soft_wrap=False)
    say()


def _print_next_steps(run: Run, best: Trial | None) -> None:
    say()
    say(f"Report: {run.folder.report}")
    if best:
        say(f"best.pt and best.onnx had only the {best.stage}'s {counted(best.epochs, 'epoch')}.")
    path = _argument(run.folder.path)
    plugin = ("--plugin", run.record.plugin.path) if run.record.plugin else ()
    for purpose, *arguments in (
        ("train the best design in full", "nas.train", path, *plugin),
        ("export another", "nas.export", path, "--pick", "lean", "--out", "lean.onnx", *plugin),
        ("explore the trials", "nas.dashboard", path),
    ):
        say(f"To {purpose}:")
        say(f"  {wording.command('python', '-m', *arguments)}")
    if best and best.score:
        print_prediction(run.folder.path / "best.onnx", run.record.recipe, best.score)


def print_model(folder: ModelFolder, record: ModelRecord) -> None:
    assert record.validation is not None
    trained = f"{counted(record.epochs, 'epoch')} {wording.model_origin(record)}"
    say(f"{record.name} on {record.data.title}, after {trained}", "bold")
    for split, score in (("val", record.validation), ("test", record.test)):
        if score:
            print_facts(
                [(split, f"mAP@0.5 {wording.percent(score)} at NMS {record.recipe.nms_iou}")]
            )
    print_facts([("Cost", f"{record.gflops:#.3g} GFLOPs, {record.params / 1e6:.2f} M parameters")])
    for line in wording.model_verdict(record):
        say(line, "bold")
    say(f"Report: {folder.report}")
    print_prediction(folder.path / "best.onnx", record.recipe, record.validation)


def print_prediction(model: Path, recipe: Recipe, score: Score) -> None:
    thresholds = f"iou={recipe.nms_iou}", f"conf={score.confidence}"
    say("To predict, with our NMS threshold and the confidence that had the best F1:")
    say(f"  {wording.command('yolo', 'predict', f'model={model}', 'source=IMAGES', *thresholds)}")


def _argument(path: Path) -> Path:
    return path.absolute() if str(path).startswith("-") else path
