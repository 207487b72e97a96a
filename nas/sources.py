"""Resolve `RUN|DESIGN` and `--pick` to one design, with its weights if it has any."""

from dataclasses import dataclass
from pathlib import Path

from nas.store.folders import ModelFolder, RunFolder
from nas.store.records import FolderRecord
from nas.store.run import Run
from nas.strategy.trial import Trial
from search_spaces.blueprint import Blueprint
from search_spaces.choices import STOCK, unknown, up_to_stride
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.shipped import SHIPPED, SHIPPED_TOP
from search_spaces.space_file import load_space
from trials.records import Score


@dataclass(frozen=True)
class Source:
    name: str
    design: Design
    blueprint: Blueprint | None = None  # A reference has neither classes nor a size of its own.
    record: FolderRecord | None = None
    weights: Path | None = None
    score: Score | None = None
    detections: Path | None = None  # On validation data.
    folder: RunFolder | ModelFolder | None = None
    run: Run | None = None
    top: int | None = None  # A built-in design's input size goes with this top size.

    def sized(self, top: int) -> Design:
        """For data of this top size. A user's own design keeps the size that it was given."""
        imgsz = up_to_stride(self.design.imgsz * top / (self.top or top))
        return self.design.changed({"imgsz": imgsz})


def open_source(source: str | Path, pick: str | None) -> Source:
    path = Path(source).expanduser()
    if RunFolder(path).exists:
        return _from_run(RunFolder(path), str("best" if pick is None else pick))
    found = _without_run(str(source), path)
    if pick is not None:
        raise UserError(f"--pick {pick}: {source} is not a search, and has only one design.")
    return found


def from_trial(run: Run, trial: Trial) -> Source:
    """The trial's design, with the weights of its best seed on validation data."""
    trial = run.best_seed(trial)
    blueprint, weights = run.blueprint(trial), run.folder.weights(trial)
    kept = weights if trial.score and weights.exists() else None
    return Source(
        trial.name,
        blueprint.design,
        blueprint,
        run.record,
        kept,
        trial.score,
        run.folder.detections(trial),
        run.folder,
        run,
    )


def from_model(folder: ModelFolder) -> Source:
    record = folder.read()
    design = Design.stored(record.choices, f"{folder.path}: choices")
    blueprint = Blueprint(design, record.data.classes, record.shape)
    weights = folder.weights if record.validation else None
    return Source(
        record.name,
        design,
        blueprint,
        record,
        weights,
        record.validation,
        folder.detections,
        folder,
    )


def _without_run(name: str, path: Path) -> Source:
    if ModelFolder(path).exists:
        return from_model(ModelFolder(path))
    references = load_space("steel").sized(int(STOCK["imgsz"])).reference_designs()
    if name in references:
        return Source(name, references[name], top=references[name].imgsz)
    if name in SHIPPED:
        blueprint = Blueprint.read(SHIPPED[name])
        return Source(name, blueprint.design, blueprint, top=SHIPPED_TOP)
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
        blueprint = Blueprint.read(path)
        return Source(blueprint.design.id, blueprint.design, blueprint)
    raise UserError(
        f"{name}: not a run's folder, an exported YAML file or a built-in design "
        f"({', '.join([*references, *SHIPPED])})."
    )


def _from_run(folder: RunFolder, pick: str) -> Source:
    from nas.store.ledger import read_run  # Only a run needs Optuna.

    run = read_run(folder)
    trials = run.trials
    named = run.picks | {name: trial for trial in trials for name in trial.references}
    by_id = {trial.design.id: trial for trial in (*run.repeats, *trials)}
    if trial := (by_id | {str(each.number): each for each in trials} | named).get(pick):
        return from_trial(run, trial)
    if pick in ("best", "lean"):
        within = " within the limits" * bool(run.record.goal.limits)
        raise UserError(
            f"{folder.path}: no trial{within} has finished. Repeat the search to resume it."
        )
    known = [*named, f"trials 0 to {len(trials) - 1}"]
    raise UserError(f"--pick: {unknown('pick', pick, known)}")
