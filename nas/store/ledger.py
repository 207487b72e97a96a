"""The Optuna study, which is the only record of a run's trials and scores."""

import warnings
from dataclasses import asdict, replace
from typing import Any, cast

import optuna
from optuna.exceptions import ExperimentalWarning, StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError

from nas.store.folders import RunFolder
from nas.strategy.distributions import DIRECTIONS, as_optuna
from nas.strategy.trial import State, Trial
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.space import Space
from trials.records import Score

_STUDY = "search"
OBJECTIVES = ["mAP@0.5", "GFLOPs", "Parameters"]


class Ledger:
    """Use it in a `with` block. It holds the trials as they stood when it was opened or changed."""

    def __init__(self, folder: RunFolder) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._file = folder.path.absolute() / "study.db"
        url = URL.create("sqlite", database=str(self._file)).render_as_string()
        try:
            self.storage = RDBStorage(url)
            if not self.storage.get_all_studies():
                study = optuna.create_study(
                    storage=self.storage, study_name=_STUDY, directions=DIRECTIONS
                )
                with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
                    study.set_metric_names(OBJECTIVES)
            self.study_id = self.storage.get_study_id_from_name(_STUDY)
            self.trials = [_read(each) for each in self.storage.get_all_trials(self.study_id)]
        except (DatabaseError, StorageInternalError, KeyError) as error:
            raise self._unusable(error) from None

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.storage.remove_session()
        self.storage.engine.dispose()
        if isinstance(error, DatabaseError | StorageInternalError):
            raise self._unusable(error) from None

    def describe(self, data: str) -> None:
        """For the dashboard."""
        self.storage.set_study_user_attr(self.study_id, "data", data)

    def queue(self, space: Space, trial: Trial) -> Trial:
        """Add a waiting trial, under the next number."""
        template = as_optuna(space, trial.design, TrialState.WAITING)
        template.user_attrs = {
            "design": trial.design.id,
            "references": trial.references,
            "choices": trial.design.choices,
            "shape": trial.shape,
            "gflops": trial.gflops,
            "params": trial.params,
        }
        self.storage.create_new_trial(self.study_id, template)
        self.trials.append(replace(trial, number=len(self.trials), state="WAITING"))
        return self.trials[-1]

    def start(self, number: int) -> Trial:
        return self._change(number, TrialState.RUNNING)

    def complete(self, number: int, score: Score, seconds: float) -> Trial:
        values = [score.map50, self.trials[number].gflops, self.trials[number].params]
        return self._change(
            number, TrialState.COMPLETE, values, score=asdict(score), seconds=seconds
        )

    def fail(self, number: int, cause: str, seconds: float) -> Trial:
        return self._change(number, TrialState.FAIL, failure=cause, seconds=seconds)

    def requeue_running(self) -> None:
        """An interrupted trial keeps its number, and is trained again."""
        for trial in self.trials:
            if trial.state == "RUNNING":
                self._change(trial.number, TrialState.WAITING)

    def _change(
        self, number: int, state: TrialState, values: list[float] | None = None, **attributes: Any
    ) -> Trial:
        key = self.storage.get_trial_id_from_study_id_trial_number(self.study_id, number)
        for name, value in attributes.items():
            self.storage.set_trial_user_attr(key, name, value)
        self.storage.set_trial_state_values(key, state, values)
        self.trials[number] = _read(self.storage.get_trial(key))
        return self.trials[number]

    def _unusable(self, error: BaseException) -> UserError:
        while error.__cause__:
            error = error.__cause__
        return UserError(f"{self._file}: cannot be used: {error}.")


def read_trials(folder: RunFolder) -> list[Trial]:
    with Ledger(folder) as ledger:
        return ledger.trials


def _read(trial: FrozenTrial) -> Trial:
    attributes = trial.user_attrs
    score = attributes["score"] if trial.state == TrialState.COMPLETE else None
    return Trial(
        number=trial.number,
        design=Design(tuple(attributes["choices"].items())),
        shape=tuple(attributes["shape"]),
        references=tuple(attributes["references"]),
        gflops=attributes["gflops"],
        params=attributes["params"],
        state=cast(State, trial.state.name),
        seconds=attributes.get("seconds", 0),
        score=score and Score(**score | {"per_class": tuple(score["per_class"])}),
        failure=attributes.get("failure") if trial.state == TrialState.FAIL else None,
    )
