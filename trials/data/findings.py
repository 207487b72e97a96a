"""Word findings and faults alike."""

from collections.abc import Iterable, Sequence

from search_spaces.errors import UserError
from trials.data.dataset import Finding

EXAMPLES = 5


def counted(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def report(kind: str, message: str, cases: Iterable[str], noun: str = "image") -> list[Finding]:
    """One finding, or none without cases. `{}` in the message becomes "3 images"."""
    listed = list(cases)
    if not listed:
        return []
    text = message.replace("{}", counted(len(listed), noun), 1)
    return [Finding(kind, text, tuple(listed[:EXAMPLES]))]


def refuse(faults: Sequence[str]) -> None:
    """Raise several faults as one error, so that the user need not meet them one run at a time."""
    if faults:
        more = [f"... and {len(faults) - EXAMPLES:,} more."] if len(faults) > EXAMPLES else []
        raise UserError("\n".join([*faults[:EXAMPLES], *more]))
