"""Write one design as a model YAML, as weights or as ONNX."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nas import cli, options
from search_spaces.errors import UserError
from trials.privacy import keep_ultralytics_private

if TYPE_CHECKING:
    from nas.sources import Source

_SUFFIXES = (".yaml", ".yml", ".pt", ".onnx")
_STOCK_CLASSES = 80


def export(
    source: options.Source,
    out: Annotated[Path, Option(metavar="FILE", help="Its suffix picks .yaml, .pt or .onnx.")],
    pick: options.Pick = None,
    classes: Annotated[
        int | None, Option(min=1, max=10_000, help="The number of classes of a design with no run.")
    ] = None,
    fix: options.Fix = None,
    plugin: options.Plugin = None,
    dynamic: Annotated[
        bool, Option("--dynamic", help="Let the ONNX file take any batch and input size.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace FILE if it exists.")] = False,
) -> Path:
    """Export a run's pick, a trained model or a design, for stock Ultralytics or ONNX Runtime."""
    out = Path(out).expanduser()
    if out.suffix.lower() not in _SUFFIXES:
        raise UserError(f"--out {out}: expected a file that ends in .yaml, .pt or .onnx.")
    if dynamic and out.suffix.lower() != ".onnx":
        raise UserError(f"--dynamic is for .onnx files, and --out is {out}.")
    if out.exists() and not force:
        raise UserError(f"{out}: already exists. Name another file, or replace it with --force.")
    keep_ultralytics_private()
    from nas import plugins
    from nas.screen.closing import print_prediction
    from nas.screen.text import say
    from nas.shipping import write_model
    from nas.sources import open_source

    installed = plugins.install(plugin)
    found = _adapted(open_source(source, pick), classes, fix or [])
    trained_with = found.record.plugin if found.record and found.design.has_own_block else None
    if installed and trained_with and installed.record.digest != trained_with.digest:
        raise UserError(
            f"--plugin {plugin}: it has changed since {found.name} was trained, so those weights "
            "may not fit its blocks. Restore the file, or train the design again with nas.train."
        )
    write_model(found, out, dynamic)
    trained = f", trained on {found.record.data.title}," if found.record and found.weights else ""
    say(f"Wrote {found.name}{trained} to {out}")
    if found.record and found.score and out.suffix.lower() == ".onnx" and not dynamic:
        print_prediction(out, found.record.recipe, found.score)
    return out


def _adapted(source: Source, classes: int | None, fix: list[str]) -> Source:
    from nas.sources import Source
    from search_spaces.blueprint import Blueprint
    from search_spaces.choices import up_to_stride
    from search_spaces.space_file import parse_pins

    if classes and source.record:
        raise UserError("--classes is for a design that has no run. A run has its data's classes.")
    size = source.design.imgsz
    blueprint = source.blueprint or Blueprint(
        source.design, _numbered(_STOCK_CLASSES), (size, size)
    )
    if classes and classes != len(blueprint.classes):
        blueprint = replace(blueprint, classes=_numbered(classes))
    design = source.design.changed(parse_pins(fix))
    if design == source.design:
        return replace(source, blueprint=blueprint)
    height, width = (up_to_stride(side * design.imgsz / size) for side in blueprint.shape)
    return Source(design.id, design, replace(blueprint, design=design, shape=(height, width)))


def _numbered(classes: int) -> tuple[str, ...]:
    return tuple(map(str, range(classes)))


if __name__ == "__main__":
    cli.run(export)
