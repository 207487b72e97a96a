"""The Optuna storage, which is the only record of a run's trials and scores."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import optuna
from optuna.exceptions import ExperimentalWarning, StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from pydantic import TypeAdapter
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError

from nas.confirmation.lineup import Lineup
from nas.store.folders import RunFolder
from nas.store.run import Run
from nas.strategy.distributions import directions, waiting_trial
from nas.strategy.goal import MEASURES, Goal
from nas.strategy.trial import Stage, State, Trial
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.space import Space
from trials.records import Score

_NO_SPACE = ("SQLITE_FULL", "SQLITE_IOERR_WRITE")  # A quota gives the second.
_SCORE = TypeAdapter(Score)


class Note[Stored]:
    """A typed attribute of a study."""

    def __init__(self, name: str, kind: Any, default: Stored) -> None:
        self.name, self.default = name, default
        self.adapter: TypeAdapter[Stored] = TypeAdapter(kind)


# Of the search.
DATA = Note[str]("data", str, "")
LATENCIES = Note[dict[str, float]]("latency_ms", dict[str, float], {})
PROCESSOR = Note[str]("latency_processor", str, "")
# Of the confirmation.
LINEUP = Note[Lineup | None]("lineup", Lineup, None)
TEST_SCORES = Note[dict[str, Score]]("test_scores", dict[str, Score], {})
TEST_SCORINGS = Note[int]("test_scorings", int, 0)


@contextmanager
def open_storage(folder: RunFolder) -> Iterator[RDBStorage]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    file = folder.path.absolute() / "study.db"
    try:
        storage = RDBStorage(URL.create("sqlite", database=str(file)).render_as_string())
        try:
            yield storage
        finally:
            storage.remove_session()
            storage.engine.dispose()
    except (DatabaseError, StorageInternalError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        full = getattr(cause, "sqlite_errorname", "") in _NO_SPACE
        remedy = " Free some space, and repeat the command to resume." * full
        raise UserError(f"{file}: cannot be used: {cause}.{remedy}") from None


def read_run(folder: RunFolder) -> Run:
    record = folder.read()
    with open_storage(folder) as storage:
        search, confirmation = ledgers(storage, record.goal)
    before = {t.design.id: t.latency for t in search.trials + confirmation.trials if t.latency}
    run = Run(
        folder=folder,
        record=record,
        trials=search.trials,
        repeats=confirmation.trials,
        last_lineup=confirmation.get(LINEUP),
        test_scores=confirmation.get(TEST_SCORES),
        test_scorings=confirmation.get(TEST_SCORINGS),
        latencies=search.get(LATENCIES) | before,
        processor=record.processor if before else search.get(PROCESSOR),
    )
    return run.without_outdated_meeting()


def ledgers(storage: RDBStorage, goal: Goal) -> tuple[Ledger, Ledger]:
    return Ledger(storage, "search", goal), Ledger(storage, "confirmation", goal)


class Ledger:
    """One study, as it stood when this was made and as this has changed it since."""

    def __init__(self, storage: RDBStorage, stage: Stage, goal: Goal) -> None:
        self._storage, self.stage, self._goal = storage, stage, goal
        self.trials: list[Trial] = []
        self._notes: dict[str, Any] = {}
        if any(study.study_name == stage for study in storage.get_all_studies()):
            study = storage.get_study_id_from_name(stage)
            self.trials = list(map(self._read, storage.get_all_trials(study)))
            self._notes = storage.get_study_user_attrs(study)

    @cached_property
    def study_id(self) -> int:
        """The study is made when it is first needed."""
        study = optuna.create_study(
            storage=self._storage,
            study_name=self.stage,
            directions=directions(self._goal),
            load_if_exists=True,
        )
        if not study.metric_names:
            costs = (MEASURES[each].objective for each in self._goal.costs)
            with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
                study.set_metric_names(["mAP@0.5", *costs])
        return self._storage.get_study_id_from_name(self.stage)

    def get[Stored](self, note: Note[Stored]) -> Stored:
        stored = self._notes.get(note.name)
        return note.default if stored is None else note.adapter.validate_python(stored)

    def set[Stored](self, note: Note[Stored], value: Stored) -> None:
        self._notes[note.name] = note.adapter.dump_python(value, mode="json")
        self._storage.set_study_user_attr(self.study_id, note.name, self._notes[note.name])

    def queue(self, space: Space, trial: Trial) -> Trial:
        """Add a waiting trial, under the next number."""
        template = waiting_trial(space, trial.design)
        kept = ("references", "shape", "gflops", "params", "seed", "epochs", "latency")
        template.user_attrs = {name: getattr(trial, name) for name in kept}
        template.user_attrs |= {"design": trial.design.id, "choices": trial.design.choices}
        self._storage.create_new_trial(self.study_id, template)
        self.trials.append(
            replace(trial, number=len(self.trials), stage=self.stage, goal=self._goal)
        )
        return self.trials[-1]

    def start(self, number: int) -> Trial:
        return self._change(number, TrialState.RUNNING)

    def complete(self, number: int, score: Score, seconds: float, loaded: float | None) -> Trial:
        values = [score.map50, *self.trials[number].costs]
        stored = _SCORE.dump_python(score, mode="json")
        return self._change(
            number, TrialState.COMPLETE, values, score=stored, seconds=seconds, loaded=loaded
        )

    def prune(self, number: int, curve: tuple[float, ...], seconds: float) -> Trial:
        return self._change(number, TrialState.PRUNED, curve=curve, seconds=seconds)

    def fail(self, number: int, cause: str, seconds: float) -> Trial:
        return self._change(number, TrialState.FAIL, failure=cause, seconds=seconds)

    def requeue(self, number: int) -> Trial:
        """An interrupted trial keeps its number, and goes on from its checkpoint."""
        return self._change(number, TrialState.WAITING)

    def requeue_running(self) -> None:
        for trial in self.trials:
            if trial.state == "RUNNING":
                self.requeue(trial.number)

    def _change(
        self, number: int, state: TrialState, values: list[float] | None = None, **attributes: Any
    ) -> Trial:
        key = self._storage.get_trial_id_from_study_id_trial_number(self.study_id, number)
        for name, value in attributes.items():
            self._storage.set_trial_user_attr(key, name, value)
        self._storage.set_trial_state_values(key, state, values)
        self.trials[number] = self._read(self._storage.get_trial(key))
        return self.trials[number]

    def _read(self, trial: FrozenTrial) -> Trial:
        attributes, complete = trial.user_attrs, trial.state == TrialState.COMPLETE
        score = _SCORE.validate_python(attributes["score"]) if complete else None
        return Trial(
            number=trial.number,
            design=Design(tuple(attributes["choices"].items())),
            shape=tuple(attributes["shape"]),
            references=tuple(attributes["references"]),
            gflops=attributes["gflops"],
            params=attributes["params"],
            seed=attributes["seed"],
            epochs=attributes["epochs"],
            stage=self.stage,
            state=cast(State, trial.state.name),
            seconds=attributes.get("seconds", 0),
            score=score,
            curve=score.curve if score else tuple(attributes.get("curve", ())),
            failure=attributes["failure"] if trial.state == TrialState.FAIL else None,
            loaded=attributes.get("loaded"),
            latency=attributes.get("latency"),
            goal=self._goal,
        )
