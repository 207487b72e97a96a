"""Live progress. Where the output is a file, a line now and then takes its place."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Self

from rich.console import Group
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.text import Text

from nas import wording
from nas.cli import console
from nas.durations import format_duration
from nas.screen.text import printable, say, table
from nas.strategy.front import front, picks
from nas.strategy.trial import Trial
from trials.records import Update

_SECONDS_BETWEEN_LINES = 60
_FRONT_ROWS, _FRONT_IN_A_LINE = 12, 5


class Bars:
    """A bar per job. Use it in a `with` block."""

    def __init__(self) -> None:
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.percentage:3.0f}% {task.fields[remark]}"),
            TimeRemainingColumn(),
        )
        self._live = Live(self._bars, console=console, transient=True, refresh_per_second=1)
        self._tasks: dict[int, TaskID] = {}
        self._start = self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def add(self, number: int, title: str) -> None:
        self._tasks[number] = self._bars.add_task(printable(title), total=1, remark="")

    def advanced(self, number: int, update: Update) -> None:
        self.reached(number, update.done, f"loss {update.loss:.2f}")

    def reached(self, number: int, share: float, remark: str = "") -> None:
        self._bars.update(self._tasks[number], completed=share, remark=remark)
        if not console.is_terminal and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._log(", ".join(f"{t.description} {t.completed:.0%}" for t in self._bars.tasks))

    def _log(self, text: str, style: str | None = None) -> None:
        self._last_line = time.monotonic()
        say(f"{timedelta(seconds=round(self._last_line - self._start))}  {text}", style)


class SearchProgress(Bars):
    def started(self, trial: Trial) -> None:
        self.add(trial.number, _title(trial))

    def lost(self, trial: Trial) -> None:
        self._bars.remove_task(self._tasks.pop(trial.number))
        self._log(f"{_title(trial)} lost its worker, and goes on from its checkpoint", "yellow")

    def ended(self, trial: Trial) -> None:
        self._bars.remove_task(self._tasks.pop(trial.number))
        if trial.failure:
            self._log(f"{_title(trial)} failed: {trial.failure.splitlines()[0]}", "red")
            return
        if trial.state == "PRUNED":
            self._log(f"{_title(trial)} was stopped: it lags behind a design that costs no more")
            return
        self._log(
            f"{_title(trial)}: mAP@0.5 {100 * trial.map50:.1f}, {trial.gflops:#.3g} GFLOPs, "
            f"{trial.params / 1e6:.2f} M parameters, in {format_duration(trial.seconds)}"
        )

    def show_front(self, trials: Sequence[Trial], processor: str, changed: bool) -> None:
        leaders, cells = front(trials), wording.rows(trials, picks(trials))
        rows = [cells[each.number] for each in leaders[:_FRONT_ROWS]]
        timed = f", timed on {printable(processor)}" * any(each.latency for each in leaders)
        title = Text(f"\nThe front so far{timed}")
        self._live.update(Group(title, table(wording.header(trials), rows, (1, 7)), self._bars))
        if changed and not console.is_terminal:
            shown = [f"{each.label} {100 * each.map50:.1f}" for each in leaders[:_FRONT_IN_A_LINE]]
            more = len(leaders) - len(shown)
            self._log(f"front: {', '.join(shown)}" + f" and {more} more" * bool(more))


def _title(trial: Trial) -> str:
    if trial.stage == "search":
        return f"trial {trial.number} {trial.label}"
    return f"{trial.label} on seed {trial.seed}"
