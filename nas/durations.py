"""Durations as people type and read them."""

import math
import re

from search_spaces.errors import UserError

_UNITS = {"d": 86_400, "h": 3600, "m": 60, "min": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*(d|h|min|m|s)\s*"


def parse_duration(text: str) -> float:
    cleaned = text.strip().lower()
    if not re.fullmatch(f"(?:{_PART})+", cleaned):
        raise UserError(f"--time {text}: expected a duration with its unit: 90m, 2h or 1h30m.")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, cleaned))


def format_duration(seconds: float) -> str:
    """Rounded up, in a form that `--time` accepts."""
    if seconds < 120:
        return f"{math.ceil(max(seconds, 0))}s"
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if minutes else "")
