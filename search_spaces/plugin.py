"""A user's file of blocks. Nothing else that steelnas opens is ever run as code."""

import hashlib
import sys
import traceback
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Literal, NoReturn

from search_spaces.errors import UserError

# Below Ultralytics' own name, so that no pickle of it can make Ultralytics install a package.
_MODULE = "ultralytics.steelnas_plugin"
_LARGEST_BYTES = 2**20


@dataclass(frozen=True)
class PluginRecord:
    """What a run keeps of its plugin: enough to report on it, and to recognise it."""

    path: str  # As it was given.
    digest: str
    blocks: dict[str, tuple[Literal["stage", "pooling"], tuple[str, ...]]]  # Slot and options.

    def declare(self) -> None:
        """Make its blocks' names known. Building one still takes the plugin itself."""
        from search_spaces.blocks.registry import BLOCKS, Block

        def refuse(*_: object, **__: object) -> NoReturn:
            raise UserError(f"This design has a block from {self.path}. Name it with --plugin.")

        for name, (slot, options) in self.blocks.items():
            BLOCKS.setdefault(name, Block(slot, refuse, options, own=True))


@dataclass(frozen=True)
class Plugin:
    """It holds the text and not the path, so every worker runs what was checked."""

    path: str
    source: str

    @classmethod
    def read(cls, path: Path) -> Plugin:
        if not path.is_file() or path.stat().st_size > _LARGEST_BYTES:
            raise UserError(f"--plugin {path}: expected a Python file of at most 1 MB.")
        try:
            return cls(str(path), decode_source(path.read_bytes()))
        except SyntaxError, UnicodeDecodeError:
            raise UserError(f"--plugin {path}: not UTF-8 text. Save it as that.") from None

    def install(self) -> PluginRecord:
        from search_spaces.blocks import BLOCKS

        remove_own_blocks()
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        module.__file__ = self.path
        try:
            exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        except Exception as error:
            raise UserError(f"--plugin {self.path}: {self.explain(error)}") from None
        blocks = {name: (each.slot, each.options) for name, each in BLOCKS.items() if each.own}
        if not blocks:
            raise UserError(
                f'--plugin {self.path}: it registers no block. Put @register("Name", "stage") '
                "above its class, after `from search_spaces.blocks import register`."
            )
        digest = hashlib.sha256(self.source.rstrip().encode()).hexdigest()[:16]
        return PluginRecord(self.path, digest, blocks)

    def explain(self, error: Exception) -> str:
        """The error in one line, with the plugin's line that it came from."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" (line {frame.lineno})" for frame in frames if frame.filename == self.path]
        kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
        return kind + str(error).strip().partition("\n")[0] + "".join(lines[-1:])


def remove_own_blocks() -> None:
    """Forget an earlier plugin, so that no command uses blocks that it was not given."""
    from search_spaces.blocks import BLOCKS
    from search_spaces.cost import forget_costs

    for name in [name for name, block in BLOCKS.items() if block.own]:
        del BLOCKS[name]
        forget_costs()
