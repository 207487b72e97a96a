"""Before Ray starts: time this machine, settle the plan, and put it into words."""

import math
import time

from nas.agendas.reserve import Reserve
from nas.confirmation.foresight import smallest_difference
from nas.durations import format_duration
from nas.machine import Machine, this_processor
from nas.request import Request
from nas.screen.plan import lost_defects
from nas.store.records import RunRecord
from nas.store.run import Run
from nas.strategy.front import picks, scored
from nas.strategy.goal import MEASURES, spelled
from nas.strategy.planning import FULL, Plan, Planner
from nas.strategy.trial import Trial
from nas.workload import Workload
from trials.data.findings import counted
from trials.data.sizes import least_size, top_size

_PROBE_SIZE = 128  # Steps on larger inputs take long, and are mostly predicted from this.
_PROBING_SECONDS = 15  # A GPU can take this long to choose the kernels of one design.
_HOPELESS = 0.3
_SAMPLE_SCHEDULE = (480, 1)  # The generated sample is learnt quickly.


def new_record(
    request: Request, workload: Workload, planner: Planner, machine: Machine
) -> RunRecord:
    wanted, least = top_size(request.dataset), least_size(request.dataset)
    _probe(request, workload, machine, min(wanted, _PROBE_SIZE))
    top = planner.top(wanted, least, request.epochs)
    if top > _PROBE_SIZE and (request.seconds < math.inf or not machine.gpus):
        workload.probe(request.space.nearest({"width": 0.125, "imgsz": top}), machine)
        top = planner.top(wanted, least, request.epochs)
    plan = planner.plan(top, wanted, request.epochs, _full_schedule(request))
    return RunRecord(
        seed=request.seed,
        recipe=request.recipe,
        hardware=machine.description,
        data=request.data,
        plugin=request.plugin.record if request.plugin else None,
        starts=request.checkpoints.starts,
        familiar=request.checkpoints.familiar_with(request.dataset, request.data.options.rename),
        space=request.space,
        grid=request.confirming.grid,
        plan=plan,
        goal=request.goal,
        processor=this_processor(),
        notes=_notes(request, plan),
    )


def recall_timings(
    request: Request, record: RunRecord, trials: list[Trial], workload: Workload, machine: Machine
) -> None:
    """Learn a resumed run's pace from its trials, if they ran on this kind of machine."""
    if len(scored(trials)) >= 2 and record.hardware == machine.description:
        workload.learn_from(scored(trials)[-8:])
    else:
        _probe(request, workload, machine, min(record.plan.top, _PROBE_SIZE))


def only_confirms(request: Request, run: Run) -> bool:
    """An interrupted confirmation gets all the time: more designs could change the picks again."""
    begun = run.lineup and not run.lineup.concluded
    return bool(begun and request.confirming.seeds and not request.trials)


def plan_facts(
    request: Request,
    record: RunRecord,
    run: Run | None,
    planner: Planner,
    reserve: Reserve,
    machine: Machine,
    deadline: float,
) -> list[tuple[str, str]]:
    plan, budget, trials = record.plan, planner.budget, run.trials if run else []
    space = record.sized_space
    sizes = sorted(map(int, space.options["imgsz"]))
    ended = {
        trial.design
        for trial in trials
        if trial.answered or (trial.failure and not trial.references)
    }
    owed = [design for design in planner.unselected(plan.top) if design not in ended]
    more, seconds = planner.forecast(plan, owed, len(ended))
    more = 0 if run and only_confirms(request, run) else more
    if run and request.confirming.seeds and picks(trials) and not (more or owed):
        seeds, rest = reserve.rest(trials, deadline)
        seconds = min(budget.overhead + rest, budget.seconds)
    else:
        seeds = request.confirming.seeds if record.grid else planner.confirmable_seeds(plan)
    designs = [f"the references {', '.join(space.references)}"] if owed else []
    designs.append("about " * (seconds >= budget.seconds) + counted(more, "other design"))
    at_most = "up to " * (machine.slots > machine.workers)
    if record.grid:
        designs = [f"{len(owed)} of the grid"]
    return [
        ("Space", f"{space.name}, at {' to '.join(map(str, sorted({sizes[0], sizes[-1]})))} px"),
        (
            "Training",
            f"{counted(plan.epochs, 'epoch')} each, {record.origin}, batch {record.recipe.batch}",
        ),
        *[("Stopping", "of trials that are unlikely to reach the front at their cost")]
        * plan.stops,
        *_goal_facts(record),
        ("Designs", " and ".join(designs) + (f", after {len(ended)} so far" if ended else "")),
        *_confirmation_facts(request, plan, seeds),
        ("Machine", f"{machine.description}, {at_most}{counted(machine.slots, 'trial')} at a time"),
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
        f"{request.folder.path}."
    )
    return (note,) if epochs >= 2 * record.plan.epochs else ()


def _goal_facts(record: RunRecord) -> list[tuple[str, str]]:
    goal = record.goal
    facts = [("Costs", " and ".join(MEASURES[each].word for each in goal.costs))]
    if goal.limits:
        facts.append(("Limits", f"{spelled(goal.limits)}, for all but the references"))
    if goal.timed:
        facts.append(
            ("Latency", f"of one image in ONNX Runtime, on one thread of {record.processor}")
        )
    return facts


def _confirmation_facts(request: Request, plan: Plan, count: int) -> list[tuple[str, str]]:
    confirming = request.confirming
    if not confirming.seeds:
        return [("Confirm", "nothing: scores will be of one seed, on validation data")]
    if not count:
        return [("Confirm", "probably nothing: raise --time, or lower --final-epochs or --epochs")]
    who = "the picks, the references and their controls, as far as time allows,"
    if confirming.grid or confirming.brief:
        who = "every design" if confirming.grid else "the best design and the baseline"
    images = request.dataset.part("test" if confirming.test else "val")
    split = f"{len(images):,} {'test' if confirming.test else 'validation'} images"
    epochs = counted(confirming.epochs or plan.epochs, "epoch")
    seeds = f"{counted(count, 'seed')} of {epochs}"
    reach = "one seed can show no difference"
    if count > 1:
        margin = smallest_difference(images, count)
        reach = f"expect to show differences of about {100 * margin:.1f} points or more"
        if margin > _HOPELESS:
            reach = "too few, or from too few sources, to show any likely difference"
    baseline = next(iter(request.space.references), "its plain rival")
    main = "each design against the baseline" if confirming.grid else f"best against {baseline}"
    return [("Confirm", f"{who} on {seeds}"), ("Verdict", f"{main}, on {split}: {reach}")]


def _probe(request: Request, workload: Workload, machine: Machine, size: int) -> None:
    space = request.space.sized(size)
    designs = list(space.reference_designs().values())[:4] or [space.nearest({"imgsz": size})]
    end = time.monotonic() + _PROBING_SECONDS
    for design in dict.fromkeys([designs[0].changed({"width": 0.125}), *designs]):
        workload.probe(design.changed({"imgsz": min(design.imgsz, size)}), machine)
        if machine.gpus and time.monotonic() > end:
            return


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
        notes.append(
            f"Trials of {counted(plan.epochs, 'epoch')} on this data are too short to rank designs."
        )
    pinned = [f"{choice}={value}" for choice, value in request.pins.items() if choice != "imgsz"]
    if pinned and request.space.references:
        notes.append(f"The references have the pinned choices too: {', '.join(pinned)}.")
    return (*notes, *lost_defects(request.dataset, plan.top))
