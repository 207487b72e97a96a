"""Before Ray starts: time this machine, settle the plan, and put it into words."""

import math

from nas.durations import format_duration
from nas.machine import Machine
from nas.request import Request
from nas.screen.plan import lost_defects
from nas.store.records import RunRecord
from nas.strategy.front import scored
from nas.strategy.planning import FULL, Plan, Planner
from nas.strategy.trial import Trial
from nas.workload import Workload
from trials.data.sizes import top_size

_PROBE_SIZE = 128  # Steps on larger inputs take long, and are mostly predicted from this.
_SAMPLE_SCHEDULE = (480, 1)  # The generated sample is learnt quickly.


def new_record(
    request: Request, workload: Workload, planner: Planner, machine: Machine
) -> RunRecord:
    wanted = top_size(request.dataset)
    _probe(request, workload, machine, min(wanted, _PROBE_SIZE))
    top = planner.top(wanted, request.epochs)
    if top > _PROBE_SIZE:
        workload.probe(request.space.nearest({"width": 0.125, "imgsz": top}), machine)
        top = planner.top(wanted, request.epochs)
    plan = planner.plan(top, wanted, request.epochs, _full_schedule(request))
    return RunRecord(
        seed=request.seed,
        recipe=request.recipe,
        hardware=machine.description,
        data=request.data,
        space=request.space,
        plan=plan,
        notes=_notes(request, plan),
    )


def recall_timings(
    request: Request, record: RunRecord, trials: list[Trial], workload: Workload, machine: Machine
) -> None:
    """Learn a resumed run's pace from its trials, if they ran on this kind of machine."""
    if len(scored(trials)) >= 2 and record.hardware == machine.description:
        workload.learn_from(scored(trials)[-8:], record.plan.epochs)
    else:
        _probe(request, workload, machine, min(record.plan.top, _PROBE_SIZE))


def plan_facts(
    request: Request, record: RunRecord, trials: list[Trial], planner: Planner, machine: Machine
) -> list[tuple[str, str]]:
    plan, budget = record.plan, planner.budget
    space = record.space.sized(plan.top)
    sizes = sorted(map(int, space.options["imgsz"]))
    ended = {
        trial.design for trial in trials if trial.score or (trial.failure and not trial.references)
    }
    owed = [d for d in dict.fromkeys(space.reference_designs().values()) if d not in ended]
    more, seconds = planner.forecast(plan, owed, len(ended))
    designs = [f"the references {', '.join(space.references)}"] if owed else []
    designs.append(
        f"about {more} other designs" if seconds >= budget.seconds else f"{more} other designs"
    )
    return [
        ("Space", f"{space.name}, at {' to '.join(map(str, sorted({sizes[0], sizes[-1]})))} px"),
        ("Training", f"{plan.epochs} epochs each, from scratch, batch {record.recipe.batch}"),
        ("Designs", " and ".join(designs) + (f", after {len(ended)} so far" if ended else "")),
        ("Machine", f"{machine.description}, {machine.workers} trials at a time"),
        ("Duration", f"about {format_duration(seconds)}"),
        ("Folder", str(request.folder.path)),
    ]


def longer_run_advice(request: Request, record: RunRecord, planner: Planner) -> tuple[str, ...]:
    if request.epochs or request.seconds == math.inf:
        return ()
    epochs = planner.suggested_epochs(record.plan.top, _full_schedule(request))
    note = (
        f"This budget would afford {epochs} epochs, but a run keeps its own so that its scores "
        "stay comparable. For longer trials, start a new --out with --start "
        f"{request.folder.path / 'best.yaml'}."
    )
    return (note,) if epochs >= 2 * record.plan.epochs else ()


def _probe(request: Request, workload: Workload, machine: Machine, size: int) -> None:
    space = request.space.sized(size)
    designs = list(space.reference_designs().values())[:4] or [space.nearest({"imgsz": size})]
    for design in dict.fromkeys([designs[0].changed({"width": 0.125}), *designs]):
        workload.probe(design.changed({"imgsz": min(design.imgsz, size)}), machine)


def _full_schedule(request: Request) -> tuple[int, int]:
    return _SAMPLE_SCHEDULE if request.data.generated else FULL


def _notes(request: Request, plan: Plan) -> tuple[str, ...]:
    notes = []
    if plan.top < plan.wanted_top and "imgsz" not in request.space.options:
        notes.append(
            f"The top input size is {plan.top} px for all designs, as at {plan.wanted_top} px the "
            "references would take over 40% of the budget. More --time, or --imgsz, raises it."
        )
    if plan.too_short:
        notes.append(f"Trials of {plan.epochs} epochs on this data are too short to rank designs.")
    pinned = [f"{choice}={value}" for choice, value in request.pins.items() if choice != "imgsz"]
    if pinned and request.space.references:
        notes.append(f"The references have the pinned choices too: {', '.join(pinned)}.")
    return (*notes, *lost_defects(request.dataset, plan.top))
