"""Write a design as YAML, `.pt` or ONNX."""

from pathlib import Path

from nas.screen.text import printable
from nas.sources import Source
from search_spaces.errors import UserError
from trials.exporting import write_checkpoint, write_onnx
from trials.files import write_text


def write_model(source: Source, path: Path, dynamic: bool = False) -> None:
    """The suffix picks the format."""
    assert source.blueprint is not None
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        origin = (
            f"# From a run on {printable(source.record.data.title)}.\n" if source.record else ""
        )
        write_text(path, origin + source.blueprint.to_yaml())
    elif source.weights is None:
        why = (
            "a search keeps only those of its front and references"
            if source.score
            else "it is untrained"
        )
        raise UserError(
            f"{source.name} has no weights to export: {why}. Export it as .yaml, or train it with "
            "nas.train first."
        )
    elif suffix == ".pt":
        write_checkpoint(source.blueprint, source.weights, path)
    else:
        write_onnx(source.blueprint, source.weights, path, dynamic)


def write_best(source: Source, folder: Path) -> None:
    for name in ("best.yaml", "best.pt", "best.onnx"):
        write_model(source, folder / name)
