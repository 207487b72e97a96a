"""Who is confirmed, on which seeds, and what is compared: all fixed before any of it is trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from nas.strategy.trial import Trial
from search_spaces.design import Design


@dataclass(frozen=True)
class Contender:
    design: Design
    name: str
    roles: tuple[str, ...]
    seeds: tuple[int, ...]


@dataclass(frozen=True)
class Lineup:
    """Pairs name contenders. Those that miss one of theirs are not compared."""

    contenders: tuple[Contender, ...]  # The most important first.
    baseline: str
    main: tuple[str, str] | None
    others: tuple[tuple[str, str], ...]
    epochs: int
    picks: tuple[str, ...]  # The search's best and lean, when this was drawn up.
    notes: tuple[str, ...] = ()
    concluded: bool = False
    on_test: bool = False

    @property
    def main_pair(self) -> tuple[Contender, ...]:
        """The best design and the baseline, which may be one."""
        return self.contenders[: 2 if self.main else 1]

    def runs(self, contender: Contender, trials: Sequence[Trial]) -> list[Trial]:
        """Its finished trainings, from the search or the confirmation."""
        wanted = [(contender.design, seed, self.epochs) for seed in contender.seeds]
        return [trial for trial in trials if trial.score and trial.training in wanted]

    def missing(self, trials: Sequence[Trial]) -> Iterator[tuple[Contender, int]]:
        """Each contender and seed that is still to be trained."""
        for contender in self.contenders:
            done = {trial.seed for trial in self.runs(contender, trials)}
            yield from ((contender, seed) for seed in contender.seeds if seed not in done)

    def only(self, contenders: Sequence[Contender], seeds: int) -> Lineup:
        kept = (replace(each, seeds=each.seeds[:seeds]) for each in contenders)
        return replace(self, contenders=tuple(kept))
