"""One design's long training, in this process, into a folder of its own."""

from functools import partial

import torch

from nas.machine import describe
from nas.model_request import ModelRequest
from nas.pages.reports import write_model_report
from nas.results import TrainResult
from nas.screen.closing import print_model
from nas.screen.plan import lost_defects, print_data, print_plan
from nas.screen.progress import Bars
from nas.screen.text import say
from nas.shipping import write_best
from nas.sources import from_model
from nas.wording import changes
from nas.your_model import YourModel
from search_spaces.blueprint import Blueprint
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.baseline import Baseline
from trials.course import Course, Outputs
from trials.data.cache import CachedImages, cached, training_images
from trials.data.dataset import Dataset, Split
from trials.data.findings import counted
from trials.detecting import detect_on_test
from trials.latency import milliseconds
from trials.lesson import Lesson
from trials.records import Update
from trials.scoring import score
from trials.teachers import lesson_of
from trials.training import Job


def train_model(
    request: ModelRequest,
    baseline: Baseline | None,
    dataset: Dataset,
    device: torch.device,
    test: bool,
) -> TrainResult:
    if test and not any(image.boxes for image in dataset.part("test")):
        raise UserError(f"--test: {dataset.name} has no test split with boxes.")
    folder, record = request.folder, request.record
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
        *[("Teachers", ", ".join(record.teachers))] * bool(record.teachers),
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
        request.checkpoints.keep_in(folder)
        if record.validation is None:
            last = _fit(request, blueprint, dataset, device)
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
    request: ModelRequest,
    blueprint: Blueprint,
    dataset: Dataset,
    device: torch.device,
) -> Update:
    folder, record = request.folder, request.record
    images = training_images(dataset, blueprint.design.imgsz)
    weights = folder.weights_for(record, blueprint.design)
    lesson = _lesson(request, dataset, images, device) if record.teachers else None
    job = Job(blueprint, images, record.recipe, record.epochs, record.seed, weights, lesson)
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


def _lesson(
    request: ModelRequest, dataset: Dataset, images: CachedImages, device: torch.device
) -> Lesson:
    file = request.folder.lesson
    if not file.exists():
        say("The teachers are looking at the images.")
        try:
            with Bars() as bars:
                bars.add(0, "teachers")
                recipe, progress = request.record.recipe, partial(bars.reached, 0)
                lesson_of(request.teachers, dataset, images, recipe, device, progress).save(file)
        except torch.OutOfMemoryError:
            raise UserError(
                "The teachers do not fit in the GPU's memory. Name a new --out, with a lower "
                "--batch or --no-teachers."
            ) from None
    lesson = Lesson.load(file)
    say(f"Together, the teachers score {100 * lesson.map50:.1f} on validation data.")
    return lesson
