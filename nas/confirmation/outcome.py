"""What a concluded confirmation shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from nas.confirmation.intervals import RESAMPLES, Comparison, Evidence, Interval
from nas.confirmation.lineup import Contender, Lineup
from nas.store.folders import RunFolder
from nas.store.records import RunRecord
from nas.strategy.trial import Trial
from trials.data.dataset import Split
from trials.records import Detections, Score
from trials.resampling import Bootstrap


@dataclass(frozen=True)
class Confirmed:
    contender: Contender
    runs: tuple[Trial, ...]
    scores: tuple[Score, ...]  # Per seed, on the split that is judged.
    validation: Interval
    test: Interval | None

    @property
    def name(self) -> str:
        return self.contender.name

    @property
    def judged(self) -> Interval:
        return self.test or self.validation

    @property
    def gflops(self) -> float:
        return self.runs[0].gflops

    @property
    def params(self) -> int:
        return self.runs[0].params


@dataclass(frozen=True)
class Outcome:
    lineup: Lineup
    designs: dict[str, Confirmed]
    comparisons: tuple[Comparison, ...]
    evidence: Evidence  # On the split that is judged.
    images: int
    origin: str = "from scratch"
    own_blocks: frozenset[str] = frozenset()

    @property
    def seed_noise(self) -> float | None:
        return self.evidence.seed_noise

    def with_role(self, role: str) -> Confirmed | None:
        return next((each for each in self.designs.values() if role in each.contender.roles), None)

    def between(self, design: str, against: str) -> Comparison | None:
        """Their comparison, turned if need be so that it speaks of `design`."""
        for each in self.comparisons:
            if (each.design, each.against) == (design, against):
                return each
            if (each.against, each.design) == (design, against):
                return each.turned()
        return None


def conclude(
    folder: RunFolder,
    record: RunRecord,
    lineup: Lineup,
    trials: Sequence[Trial],
    test_scores: Mapping[str, Score],
) -> Outcome:
    data = record.data
    runs = {each.name: lineup.runs(each, trials) for each in lineup.contenders}
    # A seed that was trained after the conclusion has no test score yet.
    runs = {n: [t for t in runs[n] if t.key in test_scores or not lineup.on_test] for n in runs}
    runs = {name: each for name, each in runs.items() if each}
    scores: dict[Split, Mapping[str, Score]] = {"val": {t.key: t.score for t in trials if t.score}}
    judged: Split = "test" if lineup.on_test else "val"
    if lineup.on_test:
        scores["test"] = test_scores

    def weigh(split: Split) -> Evidence:
        found = {
            name: [
                (scores[split][t.key].map50, Detections.load(folder.detections(t, split)))
                for t in each
            ]
            for name, each in runs.items()
        }
        return Evidence(found, Bootstrap(data.groups[split], RESAMPLES))

    evidence = {split: weigh(split) for split in scores}
    designs = {
        each.name: Confirmed(
            contender=each,
            runs=tuple(runs[each.name]),
            scores=tuple(scores[judged][trial.key] for trial in runs[each.name]),
            validation=evidence["val"].of(each.name),
            test=evidence["test"].of(each.name) if lineup.on_test else None,
        )
        for each in lineup.contenders
        if each.name in runs
    }
    main = lineup.main if lineup.main and runs.keys() >= set(lineup.main) else None
    others = [pair for pair in lineup.others if runs.keys() >= set(pair)]
    comparisons = tuple(evidence[judged].compare(main, others))
    if record.may_have_seen(judged):
        comparisons = tuple(replace(each, verdict="withheld") for each in comparisons)
    return Outcome(
        lineup,
        designs,
        comparisons,
        evidence[judged],
        len(data.split[judged]),
        record.origin,
        frozenset(record.plugin.blocks if record.plugin else ()),
    )
