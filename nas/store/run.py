"""A run as it stands: all that its tables and its report derive from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from nas.confirmation.ablation import Ablation
from nas.confirmation.lineup import Lineup
from nas.confirmation.outcome import Outcome, conclude
from nas.store.folders import RunFolder
from nas.store.records import RunRecord
from nas.strategy.front import picks, scored
from nas.strategy.trial import Trial
from search_spaces.blueprint import Blueprint
from search_spaces.design import Design
from trials.data.dataset import Split
from trials.records import Score


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    record: RunRecord
    trials: list[Trial]
    repeats: list[Trial]  # The confirmation's trials.
    last_lineup: Lineup | None
    test_scores: Mapping[str, Score]  # By the trial's key.
    test_scorings: int
    latencies: Mapping[str, float]  # Milliseconds, by the design's id.
    processor: str  # On which those were measured.

    @cached_property
    def lineup(self) -> Lineup | None:
        """None too if the search has since gone on to other picks."""
        names = tuple(trial.name for trial in picks(self.trials).values())
        return self.last_lineup if self.last_lineup and self.last_lineup.picks == names else None

    @cached_property
    def picks(self) -> dict[str, Trial]:
        """A grid has every design on every seed, so it picks by their means."""
        if not (self.record.grid and self.outcome):
            return picks(self.trials)
        means = {e.contender.design: e.validation.value for e in self.outcome.designs.values()}
        averaged = [
            replace(trial, score=replace(trial.score, map50=means[trial.design]))
            for trial in self.trials
            if trial.score and trial.design in means
        ]
        return {name: self.trials[trial.number] for name, trial in picks(averaged).items()}

    @cached_property
    def outcome(self) -> Outcome | None:
        if not (self.lineup and self.lineup.concluded):
            return None
        trials = self.trials + self.repeats
        return conclude(self.folder, self.record, self.lineup, trials, self.test_scores)

    @property
    def judged(self) -> Split:
        return "test" if self.outcome and self.outcome.lineup.on_test else "val"

    @cached_property
    def ablation(self) -> Ablation | None:
        if not (self.record.grid and self.outcome):
            return None
        return Ablation(self.record.sized_space, self.outcome, self.latencies)

    def blueprint(self, trial: Trial) -> Blueprint:
        design = Design.stored(trial.design.choices, f"{self.folder.path}: choices")
        return Blueprint(design, self.record.data.classes, trial.shape)

    def best_seed(self, trial: Trial) -> Trial:
        """Of the trainings of this design whose weights are kept, the best on validation data."""
        alike = (each for each in scored(self.trials + self.repeats) if each.design == trial.design)
        kept = (each for each in alike if self.folder.weights(each).exists())
        return max(kept, key=lambda each: each.map50, default=trial)

    def model_of(self, trial: Trial) -> Trial | None:
        """Its best seed, unless the folder has the weights of none."""
        seed = self.best_seed(trial)
        return seed if self.folder.weights(seed).exists() else None

    @property
    def best_model(self) -> Trial | None:
        return self.model_of(self.picks["best"]) if self.picks else None

    def without_outdated_meeting(self) -> Run:
        """The user's model may have been compared with weights that are no longer the best."""
        yours = self.record.baseline
        if not (yours and yours.meeting):
            return self
        if yours.meeting.weights == self.folder.weights(self.best_seed(self.picks["best"])).name:
            return self
        unmet = yours.model_copy(update={"meeting": None})
        return replace(self, record=self.record.model_copy(update={"baseline": unmet}))
