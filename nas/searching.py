"""A search from start to end: plan, search, confirm, write up."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from nas import preparing, wording
from nas.agendas.base import Agenda, Bench, Ending
from nas.agendas.confirmation import ConfirmationAgenda
from nas.agendas.reserve import Reserve
from nas.agendas.search import SearchAgenda
from nas.confirmation import pretrained
from nas.gauge import Gauge
from nas.machine import Machine, slowness, this_processor
from nas.quiet import Quiet
from nas.request import Request
from nas.results import SearchResult
from nas.screen.plan import print_data, print_plan
from nas.screen.progress import SearchProgress
from nas.screen.text import say
from nas.store.ledger import DATA, ledgers, open_storage, read_run
from nas.store.records import RunRecord
from nas.store.run import Run
from nas.strategy.front import front, picks, scored
from nas.strategy.planning import LATENCY_SECONDS, WANTED_DESIGNS, Budget, Planner
from nas.tuning.cluster import joined, remote_step_seconds
from nas.tuning.local_ray import available_cores
from nas.tuning.tuner import posting, run_trials
from nas.workload import Workload
from nas.writing_up import write_up
from nas.your_model import YourModel
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.devices import using_threads

# On a fast, idle core.
_OPENING_SECONDS = 20  # Timing the machine, then starting Ray and its workers.
_CLOSING_SECONDS = 6 + 2 * LATENCY_SECONDS  # Stopping them, the exports and the report.


@using_threads(1)  # The cores are the workers'. More threads here would only spin.
def run_search(
    request: Request,
    device: str,
    workers: int | None,
    address: str | None,
    began: float,
    dry_run: bool,
) -> SearchResult:
    if address is None:
        return _search_on(Machine.of(device, available_cores(), workers), request, began, dry_run)
    with joined(address, device, workers, request.folder.artifacts) as machine:
        return _search_on(machine, request, began, dry_run)


def _search_on(machine: Machine, request: Request, began: float, dry_run: bool) -> SearchResult:
    folder, plugin = request.folder, request.plugin.plugin if request.plugin else None
    print_data(request.data)
    with using_threads(machine.own_cores):
        yours = (
            YourModel(request.baseline, request.recipe, machine.device)
            if request.baseline
            else None
        )
    slow, timed = slowness(), WANTED_DESIGNS + len(request.space.references)
    closing = slow * _CLOSING_SECONDS + (2 * yours.seconds if yours else 0)
    chores = slow * (_OPENING_SECONDS + LATENCY_SECONDS * timed * request.goal.timed)
    overhead = time.monotonic() - began + chores + closing
    budget = Budget(request.seconds, overhead, request.trials, machine.workers, slow)
    elsewhere = partial(remote_step_seconds, machine=machine, posting=posting(machine, plugin))
    workload = Workload(request.dataset, request.recipe, elsewhere if machine.depot else None)
    deadline, interrupted = began + request.seconds - closing, threading.Event()
    quiet = Quiet(deadline, interrupted, cluster=bool(machine.depot))
    gauge = Gauge(request.goal, workload, this_processor(), quiet)
    planner = Planner(
        request.space,
        workload.steps_per_epoch,
        workload.seconds,
        budget,
        request.confirming,
        gauge.may_allow,
    )
    record = _show_plan(request, workload, gauge, planner, machine, yours, deadline)
    if dry_run:
        return SearchResult(folder.path, (), (), {})
    with folder.locked():
        if folder.exists and not request.earlier:
            raise UserError(
                f"{folder.path}: another search has just begun there. Name another --out."
            )
        folder.write(record)
        request.checkpoints.keep_in(folder)
        with SearchProgress() as progress:
            bench = Bench(folder, record, workload, gauge, machine, progress, plugin, interrupted)
            last = _train(request, planner, bench, deadline)
        run = write_up(request, yours, machine, timed=not bench.interrupted.is_set())
    _raise_if_cut_short(last, run)
    trials = tuple(run.trials)
    return SearchResult(
        folder.path, trials, tuple(front(trials)), run.picks, tuple(wording.verdict(run))
    )


def _show_plan(
    request: Request,
    workload: Workload,
    gauge: Gauge,
    planner: Planner,
    machine: Machine,
    yours: YourModel | None,
    deadline: float,
) -> RunRecord:
    run: Run | None
    if record := request.earlier:
        run = read_run(request.folder)
        trials = run.trials + run.repeats
        for trial in trials:
            Design.stored(trial.design.choices, f"{request.folder.path}: choices")
        gauge.recall(trials)
        preparing.recall_timings(request, record, trials, workload, machine)
        title, advice = "Plan, resumed", preparing.longer_run_advice(request, record, planner)
    else:
        record = preparing.new_record(request, workload, planner, machine)
        title, advice, run = "Plan", (), None
    if request.goal.limits:
        gauge.way_in(record.sized_space)
        gauge.require_allowed(request.starts_within(record.plan.top), record.sized_space)
    reserve = Reserve(record, workload, gauge, planner, run.repeats if run else [])
    facts = preparing.plan_facts(request, record, run, planner, reserve, machine, deadline)
    # The data may have moved, and the user's model be another.
    baseline = yours.record if yours else record.baseline
    record = record.model_copy(update={"data": request.data, "baseline": baseline})
    tested = request.confirming.seeds and request.confirming.test
    withheld = pretrained.withheld(record, "test" if tested else "val")
    print_plan(title, facts, (*record.notes, *advice, *filter(None, [withheld])))
    return record


def _train(request: Request, planner: Planner, bench: Bench, deadline: float) -> Agenda:
    """Search, then confirm. Returns the agenda that ran last."""
    plan, confirming = bench.record.plan, request.confirming
    only_confirm = preparing.only_confirms(request, read_run(bench.folder))
    with open_storage(bench.folder) as storage:
        searched, repeated = ledgers(storage, request.goal)
        searched.set(DATA, request.data.title)
        first = [*planner.unselected(plan.top), *request.starts_within(plan.top)]
        reserve = Reserve(bench.record, bench.workload, bench.gauge, planner, repeated.trials)
        most = len({trial.design for trial in searched.trials}) if only_confirm else request.trials
        search = SearchAgenda(bench, searched, deadline, reserve, most, first)
        ending = _work_through(search)
        if not only_confirm or ending is Ending.INTERRUPTED:
            say(ending.value)
        cut_short = ending in (Ending.INTERRUPTED, Ending.FAILING)
        grid_unfinished = confirming.grid and ending is Ending.TIME
        if cut_short or grid_unfinished or not confirming.seeds or not picks(searched.trials):
            return search
        lineup = reserve.lineup(searched.trials, deadline)
        if lineup is None:
            say("No time is left to confirm even the best design. Repeat the command with more.")
            return search
        confirmation = ConfirmationAgenda(
            bench, repeated, deadline, lineup, searched.trials, confirming.test
        )
        if (ending := _work_through(confirmation)) in (Ending.INTERRUPTED, Ending.FAILING):
            say(ending.value)
        else:
            confirmation.conclude()
        return confirmation


def _work_through(agenda: Agenda) -> Ending:
    try:
        with _noting_interrupts(agenda.bench.interrupted):
            if agenda.has_work():
                run_trials(agenda, agenda.bench.machine)
    finally:
        agenda.ledger.requeue_running()
    assert agenda.ending is not None
    return Ending.INTERRUPTED if agenda.bench.interrupted.is_set() else agenda.ending


def _raise_if_cut_short(last: Agenda, run: Run) -> None:
    if last.bench.interrupted.is_set():
        say("Repeat the command to resume.")
        raise KeyboardInterrupt
    failures = [trial.failure for trial in last.ledger.trials if trial.failure]
    if failures and (last.ending is Ending.FAILING or not scored(run.trials)):
        hungry = "memory" in failures[-1].lower()
        remedy = " Try fewer --workers, or a new run with a lower --batch." if hungry else ""
        raise UserError(f"the trials keep failing. The last cause: {failures[-1]}{remedy}")


@contextmanager
def _noting_interrupts(interrupted: threading.Event) -> Iterator[None]:
    """Turn Ctrl-C and SIGTERM into a request to stop, which never lands inside a write."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.signal(number, lambda *_: interrupted.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
