"""A confirmation in plain words."""

from nas.confirmation.intervals import SHARED_ALPHA, Comparison, Interval
from nas.confirmation.outcome import Confirmed, Outcome
from nas.strategy.controls import is_plain
from trials.data.findings import counted

HEADER = ("Design", "Role", "Seeds", "mAP@0.5", "95% interval", "GFLOPs", "Params")
COMPARISON_HEADER = ("Design", "Against", "Points", "Interval", "Verdict")


def points(fraction: float, sign: str = "") -> str:
    return f"{100 * fraction:{sign}.1f}"


def span(interval: Interval, sign: str = "") -> str:
    return f"{points(interval.low, sign)} to {points(interval.high, sign)}"


def design_rows(outcome: Outcome) -> list[tuple[str, ...]]:
    return [
        (
            each.name,
            ", ".join(each.contender.roles),
            str(len(each.runs)),
            points(each.judged.value),
            span(each.judged),
            f"{each.gflops:#.3g}",
            f"{each.params / 1e6:.2f} M",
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
    lines = [_headline(outcome)]
    lines += [_sentence(outcome, each) for each in outcome.comparisons if each.main]
    best, lean, twin = map(outcome.with_role, ("best", "lean", "best's twin"))
    if best and twin and (owed := outcome.between(best.name, twin.name)):
        credit = {
            "better": "The papers' blocks help: best leads",
            "worse": "The papers' blocks hurt: best trails",
            "no difference shown": "No gain is shown for the papers' blocks: best differs from",
        }
        lines.append(
            f"{credit[owed.verdict]} its twin, which lacks them, by "
            f"{points(owed.difference.value, '+')} points ({span(owed.difference, '+')})."
        )
    if best and lean and outcome.seed_noise and (loss := outcome.between(lean.name, best.name)):
        lines.append(
            f"{_called(lean)} has {lean.gflops / best.gflops:.0%} of best's FLOPs, and may "
            f"plausibly lose up to {points(max(-loss.difference.low, 0))} points to it."
        )
    return [line for line in lines if line]


def method(outcome: Outcome) -> str:
    split = "test" if outcome.lineup.on_test else "validation"
    noise = "Intervals cover those images only."
    if outcome.seed_noise is not None:
        noise = (
            "Intervals cover those images and the seeds, which moved scores by "
            f"{points(outcome.seed_noise)} points (standard deviation)."
        )
    others = sum(not each.main for each in outcome.comparisons)
    corrected = (
        f" The main comparison has a 95% interval. The other {others} are wider, so that all of "
        f"them hold at once with {1 - SHARED_ALPHA:.0%} confidence."
    )
    return (
        f"Means over seeds after {counted(outcome.lineup.epochs, 'epoch')} from scratch, on "
        f"{outcome.images:,} {split} images. {noise}{corrected * bool(others)}"
    )


def warnings(outcome: Outcome, test_scorings: int) -> list[str]:
    notes = list(outcome.lineup.notes)
    if not outcome.lineup.on_test:
        picked = " The picks were chosen on the same images, which flatters them."
        notes.append("The test split was not scored." + picked * bool(outcome.with_role("best")))
    if test_scorings > 1:
        notes.append(
            f"This run has scored its test split {test_scorings} times. If an earlier result "
            "steered anything since, these figures are too good."
        )
    return notes


def _headline(outcome: Outcome) -> str:
    if outcome.seed_noise is None:
        return "No difference is shown: one seed cannot tell a gain from luck. Try --seeds 3."
    plain = [each for each in outcome.designs.values() if is_plain(each.contender.design)]
    best = outcome.with_role("best")
    if best in plain and best:
        return f"Plain YOLO11 is as good as anything found: the best design, {best.name}, is one."
    for rival in sorted(plain, key=lambda each: -each.judged.value):
        challenges = [
            outcome.between(each.name, rival.name)
            for each in outcome.designs.values()
            if each not in plain
        ]
        made = [each for each in challenges if each]
        if made and all(each.verdict != "better" for each in made):
            dearer = best and rival.gflops > 1.2 * best.gflops
            cost = (
                f", though it needs {rival.gflops / best.gflops:.1f} times best's FLOPs"
                if best and dearer
                else ""
            )
            return (
                f"Plain YOLO11 is as good as anything found, as far as this data can show: no "
                f"design is shown to beat {_called(rival)}{cost}."
            )
    return ""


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
        return figures
    reach = points(difference.margin)
    return f"{figures} This data could show a difference of {reach} points or more."


def _called(design: Confirmed) -> str:
    """A reference is known by its name, unless it was picked."""
    known = "reference" in design.contender.roles
    roles = [role for role in design.contender.roles if role in ("best", "lean") or not known]
    return f"{design.name} ({roles[0]})" if roles else design.name
