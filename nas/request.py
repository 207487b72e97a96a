"""A search's arguments, checked against each other and against the run that they resume."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nas import plugins, starting
from nas.durations import parse_duration
from nas.inputs import data_options, open_data
from nas.machine import this_processor
from nas.sources import Source, open_source
from nas.store.folders import RunFolder
from nas.store.records import DataRecord, RunRecord
from nas.strategy.goal import MEASURES, Goal
from nas.strategy.planning import Confirming, design_count
from nas.your_model import open_baseline
from search_spaces.choices import Value, unknown
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.space import Space
from search_spaces.space_file import load_space, parse_pins
from trials.baseline import Baseline
from trials.data.dataset import Dataset
from trials.data.locating import require_outside
from trials.data.sizes import top_size
from trials.recipe import Recipe

_SEEDS = 3
_ABLATIONS = ("odf", "didw")
_LARGEST_GRID = 64


@dataclass(frozen=True)
class Request:
    folder: RunFolder
    earlier: RunRecord | None
    dataset: Dataset
    data: DataRecord
    space: Space
    pins: dict[str, Value]
    starts: tuple[Source, ...]
    recipe: Recipe
    seed: int
    epochs: int | None
    seconds: float  # Infinite if only the trials are limited.
    trials: int | None
    confirming: Confirming
    goal: Goal
    plugin: plugins.Installed | None
    checkpoints: starting.Checkpoints
    baseline: Baseline | None

    def starts_within(self, top: int) -> list[Design]:
        designs = (each.sized(top).changed(self.pins) for each in self.starts)
        return [each.changed({"imgsz": min(each.imgsz, top)}) for each in designs]


def read_request(
    *,
    space: str,
    data: tuple[Path | None, str | None, str | None, Sequence[str] | None, bool],
    out: Path | None,
    time: str | None,
    trials: int | None,
    epochs: int | None,
    seed: int | None,
    pins: Sequence[str],
    references: str | None,
    starts: Sequence[str | Path],
    seeds: int | None,
    final_epochs: int | None,
    no_test: bool,
    grid: bool | None,
    cost: str | None,
    limits: tuple[float | None, float | None, float | None],
    batch: int | None,
    plugin: Path | None,
    weights: Sequence[Path],
    baseline: Path | None,
) -> Request:
    generated = data[0] is None
    usual = "8m" if generated else "2h"
    seconds = (
        math.inf if trials and time is None else parse_duration(usual if time is None else time)
    )
    goal = Goal.parse(cost, *limits)
    dataset, data_record = open_data(data_options(*data), generated)
    installed = plugins.install(plugin)
    pinned = parse_pins(pins)
    chosen = _with_references(load_space(space), references).pinned(pinned)
    first = tuple(open_source(each, None) for each in starts)
    folder = RunFolder(Path(out or Path("runs", f"{dataset.name}-{chosen.name}")))
    require_outside(dataset, folder.path)
    earlier = folder.earlier()
    recipe = Recipe(batch=batch) if batch else Recipe()
    checkpoints = starting.Checkpoints.read(weights)
    if weights:
        recipe = recipe.for_fine_tuning()
    if grid is None:
        grid = earlier.grid if earlier else space in _ABLATIONS
    _require_room(chosen.sized(top_size(dataset)), grid, trials, first, goal)
    brief = generated and seeds is None and not grid
    confirming = Confirming(
        seeds=(1 if brief else _SEEDS) if seeds is None else seeds,
        epochs=final_epochs,
        grid=grid,
        brief=brief,
        test=not no_test and any(image.boxes for image in dataset.part("test")),
    )
    if earlier:
        folder.require_same(
            {
                "the data": (earlier.data.identity, data_record.identity),
                **_space_settings(earlier.space, chosen),
                **_goal_settings(earlier, goal, cost),
                "--epochs": (earlier.plan.epochs, epochs),
                "--grid": (earlier.grid, grid),
                "--seed": (earlier.seed, seed),
                "--batch": (earlier.recipe.batch, batch),
                "--weights": (
                    starting.identity(earlier.starts),
                    starting.identity(checkpoints.starts) if weights else None,
                ),
                "--plugin": (
                    plugins.identity(earlier.plugin),
                    plugins.identity(installed.record if installed else None),
                ),
            }
        )
        recipe, seed, goal = earlier.recipe, earlier.seed, earlier.goal
    if installed:
        installed.check_for_space(chosen)
    return Request(
        folder=folder,
        earlier=earlier,
        dataset=dataset,
        data=data_record,
        space=chosen,
        pins=pinned,
        starts=first,
        recipe=recipe,
        seed=seed or 0,
        epochs=epochs,
        seconds=seconds,
        trials=trials,
        confirming=confirming,
        goal=goal,
        plugin=installed,
        checkpoints=checkpoints,
        baseline=open_baseline(baseline, earlier, dataset),
    )


def _require_room(
    space: Space, grid: bool, trials: int | None, starts: Sequence[Source], goal: Goal
) -> None:
    references = len(set(space.reference_designs().values()))
    if not grid and trials and trials < references:
        raise UserError(
            f"--trials {trials} is too few: it counts the {references} references. --trials "
            f"{references + 8} would do for a small search, or train fewer with --references."
        )
    if not grid:
        return
    designs = design_count(space)
    if designs > _LARGEST_GRID:
        raise UserError(
            f"--grid takes a space of at most {_LARGEST_GRID} designs, and {space.name} has more. "
            "Pin choices with --fix and --imgsz, or write a smaller space file."
        )
    unwanted = ["--start"] * bool(starts) + [MEASURES[each].option for each in goal.limits]
    if unwanted or (trials and trials < designs):
        raise UserError(
            f"A grid trains exactly the {designs} designs of {space.name}. Leave out "
            f"{' and '.join(unwanted) or '--trials'}, or pass --no-grid."
        )


def _with_references(space: Space, names: str | None) -> Space:
    if names is None:
        return space
    wanted = [] if names == "none" else names.replace(",", " ").split()
    for name in wanted:
        if name not in space.references:
            raise UserError(
                f"--references: {unknown('reference', name, [*space.references, 'none'])}"
            )
    return replace(space, references={k: v for k, v in space.references.items() if k in wanted})


def _goal_settings(
    earlier: RunRecord, now: Goal, cost: str | None
) -> dict[str, tuple[object, object]]:
    before, here = earlier.goal, this_processor() if earlier.goal.timed else None
    return {
        "--cost": (",".join(before.costs), ",".join(now.costs) if cost else None),
        **{MEASURES[m].option: (before.limits.get(m, "off"), v) for m, v in now.limits.items()},
        "the processor that measures latency": (earlier.processor, here),
    }


def _space_settings(before: Space, now: Space) -> dict[str, tuple[object, object]]:
    def settings(space: Space) -> dict[str, object]:
        sizes = {"imgsz": "auto" if space.searches_size else "top"}
        return sizes | {key: list(values) for key, values in space.options.items()}

    old, new = settings(before), settings(now)
    compared = {key: (old.get(key, "stock"), new.get(key, "stock")) for key in old | new}
    compared["the list of references"] = sorted(before.references), sorted(now.references)
    if old == new:  # Otherwise a pin would be named again for each reference.
        for name in before.references.keys() & now.references.keys():
            compared[f"reference {name}"] = before.references[name], now.references[name]
    return compared
