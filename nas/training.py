"""One design's long training, in this process, into a folder of its own."""

import math
import time
from pathlib import Path

import torch

from nas.machine import describe
from nas.pages.reports import write_model_report
from nas.results import TrainResult
from nas.screen.closing import print_model
from nas.screen.plan import lost_defects, print_data, print_plan
from nas.screen.progress import Bars
from nas.shipping import write_best
from nas.sources import Source, from_model
from nas.store.folders import ModelFolder
from nas.store.records import DataRecord, ModelRecord
from nas.wording import changes
from search_spaces.blueprint import Blueprint
from search_spaces.choices import checked
from search_spaces.cost import cost_of
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.course import Course, Outputs
from trials.data.cache import cached, training_images
from trials.data.dataset import Dataset
from trials.data.findings import counted
from trials.data.locating import require_outside
from trials.data.sizes import canvas, top_size
from trials.detecting import detect_on_test
from trials.latency import milliseconds
from trials.recipe import Recipe
from trials.records import Score
from trials.scoring import score
from trials.training import Job

_STEPS = 8000  # A long schedule, unless that is outside these epochs.
_LEAST_EPOCHS, _MOST_EPOCHS = 40, 300
_CHECKPOINT_SECONDS = 30


def new_model(
    source: Source,
    path: Path,
    dataset: Dataset,
    data: DataRecord,
    as_in_run: bool,
    out: Path | None,
    epochs: int | None,
    imgsz: int | None,
    seed: int | None,
    batch: int | None,
    device: torch.device,
) -> tuple[ModelFolder, ModelRecord]:
    """The folder, and the record to begin or resume with."""
    if source.record and as_in_run and source.record.data.digest != data.digest:
        raise UserError(
            f"{data.options.path}: its images or labels have changed since {path} was made. To "
            "train on them as they are now, name them with --data."
        )
    if imgsz is None:
        imgsz = source.design.imgsz if source.blueprint else top_size(dataset)
    design = source.design.changed({"imgsz": checked("imgsz", imgsz, "--imgsz")})
    beside = path.expanduser().resolve() if source.record else Path("runs", dataset.name)
    folder = ModelFolder(Path(out or f"{beside}-{source.name}"))
    require_outside(dataset, folder.path)
    if earlier := folder.earlier():
        folder.require_same(
            {
                "the data": (earlier.data.identity, data.identity),
                "the design": (Design.of(earlier.choices).id, design.id),
                "--epochs": (earlier.epochs, epochs),
                "--seed": (earlier.seed, seed),
                "--batch": (earlier.recipe.batch, batch),
            }
        )
        return folder, earlier.model_copy(update={"data": data})
    recipe = Recipe(batch=batch or (source.record.recipe if source.record else Recipe()).batch)
    long = math.ceil(_STEPS * recipe.batch / len(dataset.part("train")))
    blueprint = Blueprint(design, dataset.classes, canvas(dataset, design.imgsz))
    return folder, ModelRecord(
        seed=seed or 0,
        recipe=recipe,
        hardware=describe(device),
        data=data,
        name=source.name,
        choices=design.choices,
        shape=blueprint.shape,
        epochs=epochs or min(max(long, _LEAST_EPOCHS), _MOST_EPOCHS),
        gflops=cost_of(blueprint).gflops,
        params=cost_of(blueprint).params,
    )


def train_model(
    folder: ModelFolder, record: ModelRecord, dataset: Dataset, device: torch.device, test: bool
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
            f"{counted(record.epochs, 'epoch')} at {record.shape[1]}×{record.shape[0]}",
        ),
        ("Machine", describe(device)),
        ("Folder", str(folder.path)),
    ]
    print_plan(
        "Plan, resumed" if folder.exists else "Plan", facts, lost_defects(dataset, design.imgsz)
    )
    with folder.locked():
        folder.write(record)
        validation = record.validation or _fit(folder, record, blueprint, dataset, device)
        record = record.model_copy(update={"validation": validation})
        folder.write(record)
        folder.checkpoint.unlink(missing_ok=True)
        if test and not record.test:
            found = detect_on_test(blueprint, folder.weights, dataset, record.recipe, device)
            record = record.model_copy(update={"test": score(found, validation.confidence)})
            folder.write(record)
        write_best(from_model(folder), folder, dataset)
        record = record.model_copy(update={"latency": milliseconds(folder.path / "best.onnx")})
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
) -> Score:
    images = training_images(dataset, blueprint.design.imgsz)
    job = Job(blueprint, images, record.recipe, record.epochs, record.seed)
    outputs = Outputs(cached(dataset, "val", record.shape), folder.weights, folder.detections)
    course = Course(job, outputs, device)
    if folder.checkpoint.exists():
        course.restore(folder.checkpoint)
    saved = time.monotonic()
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
                return update.score
            bars.advanced(0, update)
            if time.monotonic() > saved + _CHECKPOINT_SECONDS:
                course.save(folder.checkpoint)
                saved = time.monotonic()
