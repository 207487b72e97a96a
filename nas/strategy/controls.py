"""Plain networks, which a cheap design must beat before it proves anything."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from nas.strategy.front import scored
from nas.strategy.trial import Trial
from search_spaces.choices import STAGES, STOCK, STRIDE
from search_spaces.design import Design
from search_spaces.space import Space

_WIDTHS = [step / 128 for step in range(8, 129)]
_LADDER = (0.15, 0.4, 0.65)  # Places along the space's range of cost.
_FAIR_SHARE = 0.5  # Of a pick's FLOPs. A rival that is cheaper still would be a straw man.
_FROM_THE_PAPERS = (*STAGES, "pooling", "aux_head")

type Flops = Callable[[Design], float]


def is_plain(design: Design) -> bool:
    """Whether it is stock YOLO11, but for its width and input size."""
    return all(
        value == STOCK[name] for name, value in design.items if name not in ("width", "imgsz")
    )


def plain_ladder(space: Space, allowed: Callable[[Design], bool] = lambda _: True) -> list[Design]:
    """A few plain designs of the space, from cheap to dear."""
    plain = [
        Design.of({"width": width, "imgsz": imgsz})
        for width in space.options.get("width", [STOCK["width"]])
        for imgsz in space.options["imgsz"]
    ]
    references = space.reference_designs().values()
    offered = [each for each in plain if not space.outside(each) and each not in references]
    offered = list(filter(allowed, offered))
    offered.sort(key=lambda design: design.choices["width"] * design.imgsz)
    return list(dict.fromkeys(offered[int(at * len(offered))] for at in _LADDER if offered))


def plain_rival(pick: Design, trials: Sequence[Trial], flops: Flops) -> Design | None:
    """The best plain design at no more FLOPs. None if the pick is plain, or none is so cheap."""
    if is_plain(pick):
        return None
    cheaper = [t for t in scored(trials) if is_plain(t.design) and flops(t.design) <= flops(pick)]
    if any(flops(trial.design) >= _FAIR_SHARE * flops(pick) for trial in cheaper):
        return max(cheaper, key=lambda trial: trial.map50).design
    for imgsz in range(pick.imgsz, 0, -STRIDE):
        below, _ = _either_side(Design.of({"imgsz": imgsz}), flops(pick), flops)
        if flops(below) <= flops(pick):
            return below
    return None


def twin(
    pick: Design, flops: Flops, allowed: Callable[[Design], bool] = lambda _: True
) -> Design | None:
    """The pick without the papers' blocks, at the nearest FLOPs. None if it has none of them."""
    stripped = pick.changed({name: STOCK[name] for name in _FROM_THE_PAPERS})
    if stripped == pick:
        return None
    candidates = [stripped, *_either_side(stripped, flops(pick), flops)]
    candidates.sort(key=lambda design: abs(flops(design) - flops(pick)))
    return next(filter(allowed, candidates[:2]), candidates[0])


def _either_side(design: Design, wanted: float, flops: Flops) -> tuple[Design, Design]:
    """The widths just below and just above these FLOPs, as far as widths go."""
    widths = [design.changed({"width": width}) for width in _WIDTHS]
    above = bisect_right(widths, wanted, key=flops)
    return widths[max(above - 1, 0)], widths[min(above, len(widths) - 1)]
