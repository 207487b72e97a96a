"""A search from start to end: plan, train, write up."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nas import preparing
from nas.agenda import Agenda, Ending
from nas.machine import Machine
from nas.pages.reports import write_gallery, write_search_report
from nas.request import Request
from nas.results import SearchResult
from nas.screen.closing import print_prediction, print_results
from nas.screen.plan import print_data, print_plan
from nas.screen.progress import SearchProgress
from nas.screen.text import say
from nas.shipping import write_best
from nas.sources import from_trial
from nas.store.folders import RunFolder
from nas.store.ledger import Ledger, read_trials
from nas.store.records import RunRecord
from nas.store.tables import write_tables
from nas.strategy.front import front, picks
from nas.strategy.planning import Budget, Planner
from nas.strategy.trial import Trial
from nas.tuning.local_ray import available_cores
from nas.tuning.tuner import run_trials
from nas.workload import Workload
from search_spaces.errors import UserError
from trials.devices import using_threads

_OPENING_SECONDS = 25  # Timing the machine, then starting Ray and its workers.
_CLOSING_SECONDS = 15  # Stopping them, the report and the exports.


@using_threads(1)  # The cores are the workers'. More threads here would only spin.
def run_search(
    request: Request, device: str, workers: int | None, began: float, dry_run: bool
) -> SearchResult:
    machine = Machine.of(device, available_cores(), workers)
    print_data(request.data)
    overhead = time.monotonic() - began + _OPENING_SECONDS + _CLOSING_SECONDS
    budget = Budget(request.seconds, overhead, request.trials, machine.workers)
    workload = Workload(request.dataset, request.recipe, request.seed)
    record, trials = _show_plan(request, workload, budget, machine)
    if not dry_run:
        deadline = began + request.seconds - _CLOSING_SECONDS
        with request.folder.locked():
            trials = _work(request, record, workload, budget, machine, deadline)
    return SearchResult(request.folder.path, tuple(trials), tuple(front(trials)), picks(trials))


def _show_plan(
    request: Request, workload: Workload, budget: Budget, machine: Machine
) -> tuple[RunRecord, list[Trial]]:
    planner = Planner(request.space, workload.steps_per_epoch, workload.seconds, budget)
    trials: list[Trial] = []
    if record := request.earlier:
        trials = read_trials(request.folder)
        preparing.recall_timings(request, record, trials, workload, machine)
        title, advice = "Plan, resumed", preparing.longer_run_advice(request, record, planner)
    else:
        record, title, advice = (
            preparing.new_record(request, workload, planner, machine),
            "Plan",
            (),
        )
    facts = preparing.plan_facts(request, record, trials, planner, machine)
    print_plan(title, facts, record.notes + advice)
    return record, trials


def _work(
    request: Request,
    record: RunRecord,
    workload: Workload,
    budget: Budget,
    machine: Machine,
    deadline: float,
) -> list[Trial]:
    folder = request.folder
    if folder.exists and not request.earlier:
        raise UserError(f"{folder.path}: another search has just begun there. Name another --out.")
    folder.write(record.model_copy(update={"data": request.data}))  # The data may have moved.
    write_gallery(request.dataset, folder.gallery)
    with Ledger(folder) as ledger, SearchProgress() as progress:
        ledger.describe(request.data.title)
        agenda = Agenda(folder, record, ledger, workload, budget, deadline, progress)
        agenda.queue_first(request.starts)
        try:
            with _on_interrupt(agenda.interrupt):
                if agenda.has_work():
                    run_trials(agenda, machine)
        finally:
            ledger.requeue_running()
    assert agenda.ending is not None
    say(agenda.ending.value)
    _write_up(folder, record, ledger.trials)
    if agenda.ending is Ending.INTERRUPTED:
        say("Repeat the command to resume.")
        raise KeyboardInterrupt
    failures = [trial.failure for trial in ledger.trials if trial.failure]
    if failures and (agenda.ending is Ending.FAILING or not picks(ledger.trials)):
        hungry = "memory" in failures[-1].lower()
        remedy = " Try fewer --workers, or a new run with a lower --batch." if hungry else ""
        raise UserError(f"the trials keep failing. The last cause: {failures[-1]}{remedy}")
    return ledger.trials


def _write_up(folder: RunFolder, record: RunRecord, trials: list[Trial]) -> None:
    write_tables(folder, record, trials)
    write_search_report(folder, record, trials)
    best = picks(trials).get("best")
    if best:
        write_best(from_trial(folder, record, best), folder.path)
    print_results(folder, record, trials)
    if best and best.score:
        print_prediction(folder.path / "best.onnx", record.recipe, best.score)


@contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Turn Ctrl-C and SIGTERM into a request to stop, which never lands inside a write."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.signal(number, lambda *_: stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
