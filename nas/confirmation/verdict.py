"""A confirmation in plain words."""

from nas.confirmation.intervals import MAIN_ALPHA, SHARED_ALPHA, Comparison, Interval
from nas.confirmation.outcome import Confirmed, Outcome
from nas.strategy.controls import is_plain
from nas.strategy.goal import MEASURES
from nas.strategy.trial import Trial
from trials.data.findings import counted

_NOTHING = 0.03  # An mAP below this is of no use, however it compares.
_HEADER = ("Design", "Role", "Seeds", "mAP@0.5", "95% interval", "GFLOPs", "Params")
COMPARISON_HEADER = ("Design", "Against", "Points", "Interval", "Verdict")


def points(fraction: float, sign: str = "") -> str:
    return f"{100 * fraction:{sign}.1f}"


def span(interval: Interval, sign: str = "") -> str:
    return f"{points(interval.low, sign)} to {points(interval.high, sign)}"


def share(trial: Trial, other: Trial, whose: str) -> str:
    """In the first of the search's costs."""
    word = MEASURES[trial.goal.costs[0]].word
    return f"{trial.costs[0] / other.costs[0]:.0%} of {whose} {word}"


def header(outcome: Outcome) -> tuple[str, ...]:
    loaded = any(loaded_cell(each.runs[0]) for each in outcome.designs.values())
    return (*_HEADER, *["Loaded"] * loaded)


def loaded_cell(trial: Trial) -> tuple[str, ...]:
    return () if trial.loaded is None else (f"{trial.loaded:.0%}",)


def design_rows(outcome: Outcome) -> list[tuple[str, ...]]:
    return [
        (
            each.name,
            ", ".join([*each.contender.roles, *["over limit"] * bool(each.runs[0].over)]),
            str(len(each.runs)),
            points(each.judged.value),
            span(each.judged),
            f"{each.gflops:#.3g}",
            f"{each.params / 1e6:.2f} M",
            *loaded_cell(each.runs[0]),
        )
        for each in sorted(outcome.designs.values(), key=lambda each: -each.judged.value)
    ]


def comparison_rows(outcome: Outcome) -> list[tuple[str, ...]]:
    return [
        (
            _called(outcome.designs[each.design]),
            _called(outcome.designs[each.against]),
            points(each.difference.value, "+"),
            span(each.difference, "+"),
            each.verdict + " (main)" * each.main,
        )
        for each in outcome.comparisons
    ]


def verdict(outcome: Outcome) -> list[str]:
    """The headline comes first."""
    if all(each.judged.value < _NOTHING for each in outcome.designs.values()):
        return ["No design has learnt to find the defects. Check the labels, or train for longer."]
    lines = [_headline(outcome)]
    lines += [_sentence(outcome, each) for each in outcome.comparisons if each.main]
    if outcome.lineup.main and not any(each.main for each in outcome.comparisons):
        pair = " against ".join(outcome.lineup.main)
        lines.append(f"The main comparison, {pair}, is missing: one of them has no finished seed.")
    lines += _about_picks(outcome) if outcome.with_role("best") else _about_the_rest(outcome)
    return [line for line in lines if line] or [
        "Only one design was confirmed: nothing is compared."
    ]


def method(outcome: Outcome) -> str:
    split = "test" if outcome.lineup.on_test else "validation"
    noise = "Intervals cover those images only."
    if outcome.seed_noise is not None:
        noise = (
            "Intervals cover those images and the seeds, which moved scores by "
            f"{points(outcome.seed_noise)} points (standard deviation)."
        )
    others = sum(not each.main for each in outcome.comparisons)
    main = f" The main comparison has a {1 - MAIN_ALPHA:.0%} interval." * (
        others < len(outcome.comparisons)
    )
    corrected = (
        f" Comparisons not named beforehand have wider ones, which all hold at once with "
        f"{1 - SHARED_ALPHA:.0%} confidence."
    )
    return (
        f"Means over seeds after {counted(outcome.lineup.epochs, 'epoch')} {outcome.origin}, on "
        f"{outcome.images:,} {split} images. {noise}{main}{corrected * bool(others)}"
    )


def warnings(outcome: Outcome, test_scorings: int) -> list[str]:
    notes = list(outcome.lineup.notes)
    if not outcome.lineup.on_test:
        picked = " The picks were chosen on the same images, which flatters them."
        seen = "was scored earlier, but not this time" if test_scorings else "was not scored"
        notes.append(f"The test split {seen}." + picked * bool(outcome.with_role("best")))
    if winner := _beats_best(outcome):
        notes.append(
            f"best.pt and best.onnx hold the search's pick, which {winner.name} beat. To use that "
            f"one, give nas.export or nas.train --pick {winner.name}."
        )
    if test_scorings > 1:
        notes.append(
            f"This run has scored its test split {test_scorings} times. If an earlier result "
            "steered anything since, these figures are too good."
        )
    return notes


def _headline(outcome: Outcome) -> str:
    if outcome.seed_noise is None:
        return "No difference is shown: one seed cannot tell a gain from luck. Try --seeds 3."
    best = outcome.with_role("best")
    if best and (winner := _beats_best(outcome)):
        kind = "Plain YOLO11" if is_plain(winner.contender.design) else "Another design"
        return f"{kind} is better than the search's pick: {_called(winner)} beats {best.name}."
    if best and is_plain(best.contender.design):
        found = "found within the limits" if best.runs[0].goal.limits else "found"
        return f"Plain YOLO11 is as good as anything {found}: the best design, {best.name}, is one."
    for rival in sorted(outcome.designs.values(), key=lambda each: -each.judged.value):
        # Only one that met the best design, or in a grid every design, can be said to hold its own.
        met = (
            outcome.between(best.name, rival.name)
            if best
            else rival.name == outcome.lineup.baseline
        )
        if (
            met
            and outcome.comparisons
            and is_plain(rival.contender.design)
            and not rival.runs[0].over
            and not _beating(outcome, rival)
        ):
            dearness = rival.runs[0].costs[0] / best.runs[0].costs[0] if best else 1
            word = MEASURES[rival.runs[0].goal.costs[0]].word
            cost = f", though it has {dearness:.1f} times best's {word}" * (dearness > 1.2)
            return (
                "Plain YOLO11 is as good as anything found, as far as this data can show: no "
                f"design is shown to beat {_called(rival)}{cost}."
            )
    return ""


def _beating(outcome: Outcome, design: Confirmed) -> list[Confirmed]:
    """Those within the limits that are shown to be better, the most accurate first."""
    met = ((each, outcome.between(each.name, design.name)) for each in outcome.designs.values())
    better = [each for each, result in met if result and result.verdict == "better"]
    better = [each for each in better if not each.runs[0].over]
    return sorted(better, key=lambda each: -each.judged.value)


def _beats_best(outcome: Outcome) -> Confirmed | None:
    best = outcome.with_role("best")
    return next(iter(_beating(outcome, best)), None) if best else None


def _about_picks(outcome: Outcome) -> list[str]:
    lines = []
    best, lean, twin = map(outcome.with_role, ("best", "lean", "best's twin"))
    if best and twin and (owed := outcome.between(best.name, twin.name)):
        own = best.contender.design.blocks & outcome.own_blocks
        blocks = "added blocks" if own else "papers' blocks"
        credit = {
            "better": f"The {blocks} help",
            "worse": f"The {blocks} hurt",
            "no difference shown": f"No gain is shown for the {blocks}",
        }
        lines.append(
            f"{credit[owed.verdict]}: against its twin, which lacks them, best scores "
            f"{points(owed.difference.value, '+')} points ({span(owed.difference, '+')})."
        )
    loss = best and lean and outcome.between(lean.name, best.name)
    if best and lean and loss and outcome.seed_noise is not None:
        cost = share(lean.runs[0], best.runs[0], "best's")
        lines.append(
            f"{_called(lean)} has {cost}, and may "
            f"plausibly lose up to {points(max(-loss.difference.low, 0))} points to it."
        )
    return lines


def _about_the_rest(outcome: Outcome) -> list[str]:
    lines = []
    for result in ("better", "worse"):
        shown = [
            e.design
            for e in outcome.comparisons
            if e.verdict == result and not e.main and e.against == outcome.lineup.baseline
        ]
        if shown:
            lines.append(
                f"Shown to be {result} than {outcome.lineup.baseline}: {', '.join(shown)}."
            )
    return lines


def _sentence(outcome: Outcome, comparison: Comparison) -> str:
    design, against = (_called(outcome.designs[n]) for n in (comparison.design, comparison.against))
    claim = f"{design} is {comparison.verdict} than {against}"
    if comparison.verdict == "no difference shown":
        claim = f"No difference is shown between {design} and {against}"
    difference = comparison.difference
    figures = (
        f"{claim}: {points(difference.value, '+')} points of mAP@0.5 ({span(difference, '+')})."
    )
    if outcome.seed_noise is None:
        return f"{figures} That interval leaves out the noise of seeds."
    reach = points(difference.margin)
    return f"{figures} This data could show a difference of {reach} points or more."


def _called(design: Confirmed) -> str:
    """A reference is known by its name, unless it was picked."""
    known = "reference" in design.contender.roles
    roles = [role for role in design.contender.roles if role in ("best", "lean") or not known]
    return f"{design.name} ({roles[0]})" if roles else design.name
