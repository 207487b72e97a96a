"""A long training's arguments, checked against its source and the folder that it resumes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from nas import plugins, starting
from nas.machine import describe
from nas.sources import Source
from nas.starting import Checkpoints
from nas.store.folders import ModelFolder
from nas.store.records import DataRecord, ModelRecord
from nas.teaching import teachers_in
from search_spaces.blueprint import Blueprint
from search_spaces.choices import checked
from search_spaces.cost import cost_of
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.data.dataset import Dataset
from trials.data.locating import require_outside
from trials.data.sizes import canvas, top_size
from trials.recipe import Recipe
from trials.starts import nearest
from trials.teachers import Teacher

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
    teachers: bool | None


@dataclass(frozen=True)
class ModelRequest:
    folder: ModelFolder
    record: ModelRecord  # To begin or resume with.
    checkpoints: Checkpoints
    teachers: tuple[Teacher, ...]


def new_model(
    source: Source, wishes: Wishes, dataset: Dataset, data: DataRecord, device: torch.device
) -> ModelRequest:
    if source.record and wishes.as_in_run and source.record.data.digest != data.digest:
        raise UserError(
            f"{data.options.path}: its images or labels have changed since {wishes.source} was "
            "made. To train on them as they are now, name them with --data."
        )
    design = source.sized(top_size(dataset))
    if wishes.imgsz is not None:
        design = design.changed({"imgsz": checked("imgsz", wishes.imgsz, "--imgsz")})
    blueprint = Blueprint(design, dataset.classes, canvas(dataset, design.imgsz))
    plugin = wishes.plugin.record if wishes.plugin and design.has_own_block else None
    if wishes.plugin:
        wishes.plugin.check_for_design(design)
    cost = cost_of(blueprint)
    beside = wishes.source.expanduser().resolve() if source.record else Path("runs", dataset.name)
    folder = ModelFolder(Path(wishes.out or f"{beside}-{source.name}"))
    require_outside(dataset, folder.path)
    checkpoints = _checkpoints(source, wishes.weights, design)
    teachers = () if wishes.teachers is False else teachers_in(source.run, data, wishes.plugin)
    names, earlier = tuple(each.name for each in teachers), folder.earlier()
    # Until their lesson is saved, the run's present models take the teachers' places.
    if earlier and (folder.lesson.exists() or earlier.validation or not earlier.teachers):
        names = earlier.teachers
    elif wishes.teachers and not teachers:
        raise UserError(
            f"--teachers: {wishes.source} is not a search that has kept two good models of this "
            "data and split."
        )
    if earlier:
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
                "--teachers": (bool(earlier.teachers), wishes.teachers),
                "--plugin": (plugins.identity(earlier.plugin), plugins.identity(plugin)),
            }
        )
        update = {"data": data, "teachers": names}
        return ModelRequest(folder, earlier.model_copy(update=update), checkpoints, teachers)
    familiar = checkpoints.familiar_with(dataset, data.options.rename)
    if teachers and source.record:  # What they may have seen, they may pass on.
        familiar = tuple(dict.fromkeys([*familiar, *source.record.familiar]))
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
        familiar=familiar,
        name=source.name,
        choices=design.choices,
        shape=blueprint.shape,
        epochs=wishes.epochs or min(max(long, _LEAST_EPOCHS), _MOST_EPOCHS),
        gflops=cost.gflops,
        params=cost.params,
        searched=source.blueprint is not None,
        teachers=names,
    )
    return ModelRequest(folder, record, checkpoints, teachers)


def _checkpoints(source: Source, paths: Sequence[Path], design: Design) -> Checkpoints:
    """The one nearest the design, of those given or else of the source's own."""
    found = (
        Checkpoints.kept_in(source.folder)
        if source.folder and not paths
        else Checkpoints.read(paths)
    )
    return replace(found, starts=(nearest(found.starts, design),)) if found.starts else found
