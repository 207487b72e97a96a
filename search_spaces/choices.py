"""The choices that a space can offer, and the values that each may take."""

import math
from collections.abc import Callable, Collection
from difflib import get_close_matches

from search_spaces.errors import UserError

Value = str | int | float | bool

STRIDE = 32
MAX_IMGSZ = 4096
STAGES = tuple(f"layer{index}" for index in (2, 4, 6, 8, 13, 16, 19, 22))

# YOLO11n, and the papers' settings for what it lacks. Design ids depend on these names.
STOCK: dict[str, Value] = {
    **dict.fromkeys(STAGES, "C3k2"),
    "pooling": "SPPF",
    "aux_head": False,
    "aux_weight": 0.25,
    "odconv_kernels": 4,
    "wavelet": "haar",
    "wavelet_levels": 1,
    "width": 0.25,
    "towers": "stock",
    "attention": True,
    "levels": "P3-P5",
    "imgsz": 640,
}


def up_to_stride(side: float) -> int:
    return STRIDE * math.ceil(side / STRIDE)


def block_options(name: str) -> tuple[str, ...]:
    from search_spaces.blocks import BLOCKS

    return BLOCKS[name].options


def unknown(what: str, name: object, known: Collection[str]) -> str:
    """A sentence for a name that is not among the known ones."""
    by_lower_case = {each.lower(): each for each in known}
    close = get_close_matches(str(name).lower(), by_lower_case, 1)
    hint = f" Did you mean '{by_lower_case[close[0]]}'?" if close else ""
    return f"unknown {what} '{name}'.{hint} Known: {', '.join(known)}."


def checked(choice: object, value: object, where: str) -> Value:
    """Return `value`, from a file or the command line, in the one form that designs use."""
    if choice not in STOCK:
        raise UserError(f"{where}: {unknown('choice', choice, STOCK)}")
    if value is None:
        raise UserError(f"{where}: the value is missing.")
    try:
        return _parser(str(choice))(str(value).strip())
    except ValueError as error:
        raise UserError(f"{where}: {error}") from None


def _parser(choice: str) -> Callable[[str], Value]:
    if choice in STAGES or choice == "pooling":
        from search_spaces.blocks import BLOCKS

        slot = "pooling" if choice == "pooling" else "stage"
        names = (name for name, block in BLOCKS.items() if block.slot == slot)
        return _one_of(*names, hint=" A block of your own needs --plugin.")
    parsers: dict[str, Callable[[str], Value]] = {
        "aux_head": _switch,
        "aux_weight": _number(0.01, 10),
        "odconv_kernels": _whole(1, 16),
        "wavelet": _one_of("haar", "db2"),
        "wavelet_levels": _whole(1, 4),
        "width": _number(0.0625, 1),
        "towers": _one_of("stock", "half"),
        "attention": _switch,
        "levels": _one_of("P3-P5", "P4-P5", "P2-P5"),
        "imgsz": _whole(STRIDE, MAX_IMGSZ, STRIDE),
    }
    return parsers[choice]


def _one_of(*names: str, hint: str = "") -> Callable[[str], str]:
    def parse(text: str) -> str:
        for name in names:
            if name.lower() == text.lower():
                return name
        raise ValueError(unknown("value", text, names) + hint)

    return parse


def _switch(text: str) -> bool:
    states = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
    if text.lower() not in states:
        raise ValueError(f"expected on or off, not '{text}'.")
    return states[text.lower()]


def _number(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= float(text) <= high:
                return float(text)
        except ValueError:
            pass
        raise ValueError(f"expected a number from {low} to {high}, not '{text}'.")

    return parse


def _whole(low: int, high: int, step: int = 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) not in range(low, high + 1, step):
            kind = "a whole number" if step == 1 else f"a multiple of {step}"
            raise ValueError(f"expected {kind} from {low} to {high}, not '{text}'.")
        return int(text)

    return parse
