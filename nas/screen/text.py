"""Print users' text safely."""

from collections.abc import Iterable, Sequence

from rich.table import Table
from rich.text import Text

from nas.cli import console
from trials.data.dataset import Finding


def printable(text: str) -> str:
    """Spell out control characters and stray bytes, which a terminal would obey or choke on."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(text: str = "", style: str | None = None) -> None:
    console.print(printable(text), style=style)


def print_facts(facts: Iterable[tuple[str, str]]) -> None:
    for label, text in facts:
        say(f"{label:9}{text}")


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        say(f"- {finding.message}")
        for example in finding.examples:
            say(f"    {example}", "dim")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], words: Sequence[int]) -> Table:
    """The columns numbered in `words` align left, and the figures right."""
    made = Table(box=None, pad_edge=False, collapse_padding=True, padding=(0, 2, 0, 0))
    for position, title in enumerate(header):
        made.add_column(title, justify="left" if position in words else "right", overflow="fold")
    for row in rows:
        made.add_row(*(Text(printable(cell)) for cell in row))
    return made
