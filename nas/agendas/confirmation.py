"""The confirmation: a lineup's missing seeds, and then the test split."""

from dataclasses import replace

from nas.agendas.base import Agenda, Bench, Ending
from nas.agendas.reserve import testing_seconds
from nas.confirmation.lineup import Lineup
from nas.screen.text import say
from nas.store.ledger import LINEUP, TEST_SCORES, TEST_SCORINGS, Ledger
from nas.strategy.trial import Trial
from search_spaces.errors import UserError
from trials.data.findings import counted
from trials.detecting import detect_on_test
from trials.devices import using_threads
from trials.scoring import score


class ConfirmationAgenda(Agenda):
    def __init__(
        self,
        bench: Bench,
        ledger: Ledger,
        deadline: float,
        lineup: Lineup,
        searched: list[Trial],
        on_test: bool,
    ) -> None:
        super().__init__(bench, ledger, deadline - testing_seconds(bench.workload, lineup))
        self._lineup, self._searched, self._on_test = lineup, searched, on_test
        self._require_files()
        self._to_do = list(lineup.missing(searched + ledger.trials))
        if self._to_do:
            ledger.set(LINEUP, lineup)
            designs = counted(len(lineup.contenders), "design")
            say(f"Confirming {designs}, in {counted(len(self._to_do), 'more training')}.")

    def has_work(self) -> bool:
        self.ending = None if self._to_do else Ending.CONFIRMED
        return bool(self._to_do) and not self.must_stop()

    @property
    def outstanding(self) -> float:
        return len(self._to_do) + len(self._done)

    def conclude(self) -> None:
        """Judge by the seeds that have ended. A grid waits for all of its own."""
        trials, lineup = self._searched + self.ledger.trials, self._lineup
        missing = len(list(lineup.missing(trials)))
        cut_off = missing and self.ending is Ending.TIME
        best_missing = not lineup.runs(lineup.contenders[0], trials)
        finished = self._finished()
        if not finished or (cut_off and (best_missing or self.bench.record.grid)):
            return
        if missing:
            note = (
                f"{counted(missing, 'training')} failed or ran out of time, and left seeds missing."
            )
            lineup = replace(lineup, notes=(*lineup.notes, note))
        if self._on_test:
            self._score_test(finished)
        self.ledger.set(LINEUP, replace(lineup, concluded=True, on_test=self._on_test))

    def _finished(self) -> list[Trial]:
        trials, lineup = self._searched + self.ledger.trials, self._lineup
        return [trial for each in lineup.contenders for trial in lineup.runs(each, trials)]

    def _require_files(self) -> None:
        """Now, rather than after hours of training."""
        folder, tested, finished = self.bench.folder, self.ledger.get(TEST_SCORES), self._finished()
        needed = [folder.detections(trial) for trial in finished]
        for trial in finished if self._on_test else ():
            scored = trial.key in tested
            needed.append(folder.detections(trial, "test") if scored else folder.weights(trial))
        if gone := [path for path in needed if not path.exists()]:
            raise UserError(
                f"{folder.artifacts}: the confirmation misses {counted(len(gone), 'file')} of its "
                f"finished trainings, such as {gone[0].name}. Put them back, or give another "
                "--final-epochs to train every seed anew."
            )

    def _next(self) -> Trial | None:
        if not self._to_do:
            self.ending = Ending.CONFIRMED
            return None
        contender, seed = self._to_do.pop(0)
        wanted = contender.design, seed, self._lineup.epochs
        waiting = (t for t in self.ledger.trials if t.state == "WAITING" and t.training == wanted)
        return next(waiting, None) or self._queue(*wanted)

    def _score_test(self, trials: list[Trial]) -> None:
        scores, bench = dict(self.ledger.get(TEST_SCORES)), self.bench
        unseen = [trial for trial in trials if trial.key not in scores]
        if not unseen:
            return
        for trial in unseen:
            blueprint, weights = bench.workload.blueprint(trial.design), bench.folder.weights(trial)
            dataset, recipe = bench.workload.dataset, bench.record.recipe
            with using_threads(bench.machine.own_cores):
                found = detect_on_test(blueprint, weights, dataset, recipe, bench.machine.device)
            found.save(bench.folder.detections(trial, "test"))
            scores[trial.key] = score(found, trial.score.confidence if trial.score else None)
        self.ledger.set(TEST_SCORINGS, self.ledger.get(TEST_SCORINGS) + 1)
        self.ledger.set(TEST_SCORES, scores)
