"""Draw up the lineup of a search or of a grid, and fit it into the time left."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from nas.confirmation.lineup import Contender, Lineup
from nas.strategy.controls import Flops, plain_rival, twin
from nas.strategy.front import picks
from nas.strategy.planning import Confirming
from nas.strategy.trial import Trial
from search_spaces.design import Design
from search_spaces.space import Space
from trials.data.findings import counted


def full_lineup(
    space: Space,
    trials: Sequence[Trial],
    confirming: Confirming,
    flops: Flops,
    allowed: Callable[[Design], bool],
) -> Lineup:
    if confirming.grid:
        return _grid_lineup(space, trials, confirming)
    return search_lineup(space, trials, confirming, flops, allowed)


def search_lineup(
    space: Space,
    trials: Sequence[Trial],
    confirming: Confirming,
    flops: Flops,
    allowed: Callable[[Design], bool],
) -> Lineup:
    best, lean = (picks(trials)[pick].design for pick in ("best", "lean"))
    references = list(space.reference_designs().values())
    roles: dict[str, Design | None] = {"best": best}
    rivals = references or filter(allowed, filter(None, [plain_rival(best, trials, flops)]))
    roles["baseline"] = next(iter(rivals), best)
    if not confirming.brief:
        roles |= {"lean": lean, "best's plain rival": plain_rival(best, trials, flops)}
        roles["best's twin"] = twin(best, flops, allowed)
        roles |= {f"reference {index}": design for index, design in enumerate(references)}
    if not confirming.brief and lean != best:
        roles["lean's plain rival"] = plain_rival(lean, trials, flops)
        roles["lean's twin"] = twin(lean, flops, allowed)
    barred = [role for role, d in roles.items() if d and d not in references and not allowed(d)]
    designs = {role: design for role, design in roles.items() if design and role not in barred}
    unselected = set(references) - {best, lean}
    pairs = [("best", role) for role in designs if role.startswith(("best's", "reference"))]
    pairs += [("lean", role) for role in designs if role == "best" or role.startswith("lean's")]
    compared = [(designs[a], designs[b]) for a, b in pairs if a in designs]
    lineup = _lineup(space, trials, confirming, designs, unselected, best, compared)
    notes = (f"Not trained, as over the limits: {', '.join(barred)}.",) if barred else ()
    return replace(lineup, notes=notes)


def _grid_lineup(space: Space, trials: Sequence[Trial], confirming: Confirming) -> Lineup:
    """The main comparison is the last reference against the first, or else the grid's corners."""
    listed, references = list(space.designs()), list(space.reference_designs().values())
    baseline = (references or listed)[0]
    main = references[-1] if references and references[-1] != baseline else listed[-1]
    designs = {"baseline": baseline} | {f"grid {n}": design for n, design in enumerate(listed)}
    return _lineup(space, trials, confirming, designs, set(listed), main, [])


def fitted(lineup: Lineup, fits: Callable[[Lineup], bool], searched: int) -> Lineup | None:
    """The main pair on as many seeds as fit, and then each further design that fits."""
    wanted = len(lineup.contenders[0].seeds)
    kept = list(lineup.main_pair)
    seeds = next((n for n in range(wanted, 0, -1) if fits(lineup.only(kept, n))), 0)
    if not seeds:
        return None
    left_out = []
    for each in lineup.contenders[len(kept) :]:
        if fits(lineup.only([*kept, each], seeds)):
            kept.append(each)
        else:
            left_out.append(each.name if "reference" in each.roles else each.roles[0])
    notes = [f"The time allowed {counted(seeds, 'seed')} of {wanted}."] * (seeds < wanted)
    notes += [f"The time was too short to confirm {', '.join(left_out)}."] * bool(left_out)
    if notes:
        notes[-1] += f" Repeating the command with --trials {searched} adds what is missing."
    return replace(lineup.only(kept, seeds), notes=(*lineup.notes, *notes))


def _lineup(
    space: Space,
    trials: Sequence[Trial],
    confirming: Confirming,
    designs: dict[str, Design],
    unselected: set[Design],
    main: Design,
    pairs: list[tuple[Design, Design]],
) -> Lineup:
    first_seed, epochs = trials[0].seed, confirming.epochs or trials[0].epochs
    references = {design: name for name, design in reversed(space.reference_designs().items())}
    names = {design: references.get(design, design.id) for design in designs.values()}

    def contender(design: Design) -> Contender:
        roles = [role for role in designs if designs[role] == design and not role[-1].isdigit()]
        # The trial by which a design was picked is too good to count as one of its seeds.
        start = first_seed + (design not in unselected)
        seeds = tuple(range(start, start + confirming.seeds))
        return Contender(
            design, names[design], (*roles, *["reference"] * (design in references)), seeds
        )

    baseline = designs["baseline"]
    unique: dict[frozenset[Design], tuple[str, str]] = {}
    for a, b in [(main, baseline), *pairs, *((design, baseline) for design in names)]:
        if a != b:
            unique.setdefault(frozenset((a, b)), (names[a], names[b]))
    return Lineup(
        contenders=tuple(map(contender, names)),
        baseline=names[baseline],
        main=unique.pop(frozenset((main, baseline)), None),
        others=tuple(unique.values()),
        epochs=epochs,
        picks=tuple(trial.name for trial in picks(trials).values()),
    )
