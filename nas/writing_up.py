"""What ends every call of a search: latencies, exports, tables, the report and the summary."""

from dataclasses import replace

from nas.machine import Machine, this_processor
from nas.pages.reports import write_search_report
from nas.request import Request
from nas.screen.closing import print_results
from nas.shipping import latency, write_best
from nas.sources import from_trial
from nas.store.ledger import LATENCIES, PROCESSOR, Ledger, open_storage, read_run
from nas.store.run import Run
from nas.store.tables import write_tables
from nas.strategy.front import scored
from nas.your_model import YourModel
from trials.devices import using_threads


def write_up(request: Request, yours: YourModel | None, machine: Machine, timed: bool) -> Run:
    if timed:
        _measure_latencies(read_run(request.folder))
    run = read_run(request.folder)
    if best := run.best_model:
        write_best(from_trial(run, best), run.folder, request.dataset)
    if best and yours:
        with using_threads(machine.own_cores):
            met = yours.meet(from_trial(run, best), request.dataset, run.judged, searched=True)
        run = replace(run, record=run.record.model_copy(update={"baseline": met}))
        run.folder.write(run.record)
    write_tables(run)
    write_search_report(run)
    print_results(run)
    return run


def _measure_latencies(run: Run) -> None:
    processor = this_processor()
    known = dict(run.latencies) if run.processor == processor else {}
    for trial in scored(run.trials) if run.record.grid else run.picks.values():
        if trial.design.id not in known and run.model_of(trial):
            known[trial.design.id] = latency(from_trial(run, trial))
    with open_storage(run.folder) as storage:
        ledger = Ledger(storage, "search", run.record.goal)
        ledger.set(LATENCIES, known)
        ledger.set(PROCESSOR, processor)
