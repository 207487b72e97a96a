"""What `--plugin` does for every command."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from search_spaces.choices import STOCK
from search_spaces.design import Design
from search_spaces.plugin import Plugin, PluginRecord, remove_own_blocks
from search_spaces.space import Space
from trials.block_checks import check_block


@dataclass(frozen=True)
class Installed:
    plugin: Plugin
    record: PluginRecord

    def check_for_design(self, design: Design) -> None:
        for name in sorted(design.blocks & self.record.blocks.keys()):
            check_block(self.plugin, name, [design])

    def check_for_space(self, space: Space) -> None:
        for name in self.record.blocks:
            check_block(self.plugin, name, list(_showing(name, space)))


def install(path: Path | None) -> Installed | None:
    if path is None:
        remove_own_blocks()
        return None
    plugin = Plugin.read(Path(path).expanduser())
    return Installed(plugin, plugin.install())


def identity(record: PluginRecord | None) -> str:
    return f"of digest {record.digest}" if record else "none"


def _showing(block: str, space: Space) -> Iterator[Design]:
    """A design per width, with the block wherever the space offers it."""
    point = {key: block for key, values in space.options.items() if block in values}
    levels = space.options.get("levels", [STOCK["levels"]])
    # The most levels have the most shapes.
    for width in space.options.get("width", [STOCK["width"]]) if point else ():
        yield space.design(point | {"width": width, "levels": min(map(str, levels))})
