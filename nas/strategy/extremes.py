"""The cheap end of a space."""

from collections.abc import Callable, Iterator

from search_spaces.choices import STAGES, STOCK, Value
from search_spaces.design import Design
from search_spaces.space import TIE, Space

# Every other choice costs the least at its lowest value, or has no effect on the cost.
_CHEAPEST_FIRST: dict[str, tuple[Value, ...]] = {
    "levels": ("P4-P5", "P3-P5", "P2-P5"),
    "towers": ("half", "stock"),
    "wavelet": ("haar", "db2"),
}


def smallest(space: Space) -> Design:
    """With stock blocks where the space offers them, as they train the soonest."""
    return space.design(_smallest_point(space))


def cheapest(space: Space, cost: Callable[[Design], float]) -> Design:
    """The least of a cost that is a sum over layers, so that each block can be chosen alone."""
    point = _smallest_point(space)
    for key in filter(_is_block, space.options):
        changed = [point | {key: block} for block in space.options[key]]
        point = min(changed, key=lambda each: cost(space.design(each)))
    return space.design(point)


def shrinking(space: Space, design: Design) -> Iterator[Design]:
    """The design, then ever narrower versions on ever smaller inputs."""
    while True:
        yield design
        lower = {
            key: [v for v in space.options.get(key, ()) if v < design.choices[key]]
            for key in ("width", "imgsz")
        }
        key = max(lower, key=lambda each: len(lower[each]))
        if not lower[key]:
            return
        design = design.changed({key: max(lower[key])})


def _smallest_point(space: Space) -> dict[str, Value]:
    def least(key: str, values: tuple[Value, ...]) -> Value:
        if _is_block(key):
            return min(values, key=lambda block: block != STOCK[key.split(TIE)[0]])
        return min(values, key=_CHEAPEST_FIRST[key].index if key in _CHEAPEST_FIRST else float)

    return {key: least(key, values) for key, values in space.options.items()}


def _is_block(key: str) -> bool:
    return key.split(TIE)[0] in (*STAGES, "pooling")
