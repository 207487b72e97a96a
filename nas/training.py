"""One design's long training, in this process, into a folder of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from nas import plugins, starting
from nas.machine import describe
from nas.pages.reports import write_model_report
from nas.results import TrainResult
from nas.screen.closing import print_model
from nas.screen.plan import lost_defects, print_data, print_plan
from nas.screen.progress import Bars
from nas.shipping import write_best
from nas.sources import Source, from_model
from nas.starting import Checkpoints
from nas.store.folders import ModelFolder
from nas.store.records import DataRecord, ModelRecord
from nas.wording import changes
from nas.your_model import YourModel
from search_spaces.blueprint import Blueprint
from search_spaces.choices import checked
from search_spaces.cost import cost_of
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.baseline import Baseline
from trials.course import Course, Outputs
from trials.data.cache import cached, training_images
from trials.data.dataset import Dataset, Split
from trials.data.findings import counted
from trials.data.locating import require_outside
from trials.data.sizes import canvas, top_size
from trials.detecting import detect_on_test
from trials.latency import milliseconds
from trials.recipe import Recipe
from trials.records import Update
from trials.scoring import score
from trials.starts import nearest
from trials.training import Job

_STEPS = 8000  # A long schedule, unless that is outside these epochs.
_LEAST_EPOCHS, _MOST_EPOCHS = 40, 300


@dataclass(frozen=True)
class Wishes:
    """What the command was given. None leaves a choice to the source or to the data."""

    source: Path
    as_in_run: bool  # No data option was given.
    out: Path | None
    epochs: int | None
    imgsz: int | None
    seed: int | None
    batch: int | None
    weights: Sequence[Path]
    plugin: plugins.Installed | None


def new_model(
    source: Source, wishes: Wishes, dataset: Dataset, data: DataRecord, device: torch.device
) -> tuple[ModelFolder, ModelRecord, Checkpoints]:
    """The folder, the record to begin or resume with, and the checkpoints to put there."""
    if source.record and wishes.as_in_run and source.record.data.digest != data.digest:
        raise UserError(
            f"{data.options.path}: its images or labels have changed since {wishes.source} was "
            "made. To train on them as they are now, name them with --data."
        )
    imgsz = wishes.imgsz
    if imgsz is None:
        imgsz = source.design.imgsz if source.blueprint else top_size(dataset)
    design = source.design.changed({"imgsz": checked("imgsz", imgsz, "--imgsz")})
    blueprint = Blueprint(design, dataset.classes, canvas(dataset, design.imgsz))
    plugin = wishes.plugin.record if wishes.plugin and design.has_own_block else None
    if wishes.plugin:
        wishes.plugin.check_for_design(design)
    cost = cost_of(blueprint)
    beside = wishes.source.expanduser().resolve() if source.record else Path("runs", dataset.name)
    folder = ModelFolder(Path(wishes.out or f"{beside}-{source.name}"))
    require_outside(dataset, folder.path)
    checkpoints = _checkpoints(source, wishes.weights, design)
    if earlier := folder.earlier():
        folder.require_same(
            {
                "the data": (earlier.data.identity, data.identity),
                "the design": (Design.of(earlier.choices).id, design.id),
                "--epochs": (earlier.epochs, wishes.epochs),
                "--seed": (earlier.seed, wishes.seed),
                "--batch": (earlier.recipe.batch, wishes.batch),
                "--weights": (
                    starting.identity(earlier.starts),
                    starting.identity(checkpoints.starts) if checkpoints.starts else None,
                ),
                "--plugin": (plugins.identity(earlier.plugin), plugins.identity(plugin)),
            }
        )
        return folder, earlier.model_copy(update={"data": data}), checkpoints
    recipe = Recipe(
        batch=wishes.batch or (source.record.recipe if source.record else Recipe()).batch
    )
    long = math.ceil(_STEPS * recipe.batch / len(dataset.part("train")))
    record = ModelRecord(
        seed=wishes.seed or 0,
        recipe=recipe.for_fine_tuning() if checkpoints.starts else recipe,
        hardware=describe(device),
        data=data,
        plugin=plugin,
        starts=checkpoints.starts,
        familiar=checkpoints.familiar_with(dataset, data.options.rename),
        name=source.name,
        choices=design.choices,
        shape=blueprint.shape,
        epochs=wishes.epochs or min(max(long, _LEAST_EPOCHS), _MOST_EPOCHS),
        gflops=cost.gflops,
        params=cost.params,
        searched=source.blueprint is not None,
    )
    return folder, record, checkpoints


def _checkpoints(source: Source, paths: Sequence[Path], design: Design) -> Checkpoints:
    """The one nearest the design, of those given or else of the source's own."""
    found = (
        Checkpoints.kept_in(source.folder)
        if source.folder and not paths
        else Checkpoints.read(paths)
    )
    return replace(found, starts=(nearest(found.starts, design),)) if found.starts else found


def train_model(
    folder: ModelFolder,
    record: ModelRecord,
    checkpoints: Checkpoints,
    baseline: Baseline | None,
    dataset: Dataset,
    device: torch.device,
    test: bool,
) -> TrainResult:
    if test and not any(image.boxes for image in dataset.part("test")):
        raise UserError(f"--test: {dataset.name} has no test split with boxes.")
    design = Design.of(record.choices)
    blueprint = Blueprint(design, dataset.classes, record.shape)
    print_data(record.data)
    facts = [
        ("Design", f"{record.name}: width {design.choices['width']:g}; {changes(design)}"),
        (
            "Training",
            f"{counted(record.epochs, 'epoch')} at {record.shape[1]}×{record.shape[0]}, "
            f"{record.origin}",
        ),
        ("Machine", describe(device)),
        ("Folder", str(folder.path)),
    ]
    print_plan(
        "Plan, resumed" if folder.exists else "Plan", facts, lost_defects(dataset, design.imgsz)
    )
    yours = baseline and YourModel(baseline, record.recipe, device)
    record = record.model_copy(update={"baseline": yours.record if yours else record.baseline})
    with folder.locked():
        folder.write(record)
        checkpoints.keep_in(folder)
        if record.validation is None:
            last = _fit(folder, record, blueprint, dataset, device)
            record = record.model_copy(update={"validation": last.score, "loaded": last.loaded})
            folder.write(record)
        validation = record.validation
        assert validation is not None
        folder.checkpoint.unlink(missing_ok=True)
        if test and not record.test:
            found = detect_on_test(blueprint, folder.weights, dataset, record.recipe, device)
            record = record.model_copy(update={"test": score(found, validation.confidence)})
            folder.write(record)
        write_best(from_model(folder), folder, dataset)
        judged: Split = "test" if record.test else "val"
        met = (
            yours.meet(from_model(folder), dataset, judged, record.searched)
            if yours
            else record.baseline
        )
        latency = milliseconds(folder.path / "best.onnx")
        record = record.model_copy(update={"latency": latency, "baseline": met})
        folder.write(record)
        write_model_report(folder, record)
    print_model(folder, record)
    return TrainResult(folder.path, validation, record.test)


def _fit(
    folder: ModelFolder,
    record: ModelRecord,
    blueprint: Blueprint,
    dataset: Dataset,
    device: torch.device,
) -> Update:
    images = training_images(dataset, blueprint.design.imgsz)
    weights = folder.weights_for(record, blueprint.design)
    job = Job(blueprint, images, record.recipe, record.epochs, record.seed, weights)
    outputs = Outputs(
        cached(dataset, "val", record.shape), folder.weights, folder.detections, folder.checkpoint
    )
    course = Course(job, outputs, device)
    with Bars() as bars:
        bars.add(0, record.name)
        while True:
            try:
                update = course.advance(1)
            except (FloatingPointError, torch.OutOfMemoryError) as error:
                raise UserError(
                    f"Training failed: {error}. Try another --batch or --seed."
                ) from None
            if update.score:
                return update
            bars.advanced(0, update)
