"""What the plots have in common. The same figures give the same SVG file."""

from pathlib import Path

from matplotlib import pyplot, ticker


def label_plainly(axis) -> None:
    """A logarithmic axis, at 1, 2 and 5."""
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set(major_formatter="{x:g}", minor_formatter=ticker.NullFormatter())


def subplots(*grid: int, **options):
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "steelnas", "font.size": 9}
    return pyplot.subplots(*grid, layout="constrained", **options)


def save(figure, out: Path) -> None:
    figure.savefig(out, metadata={"Date": None} if out.suffix == ".svg" else None)
