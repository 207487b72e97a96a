"""A design: one network, as the value of every choice that affects it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from search_spaces.choices import STAGES, STOCK, Value, block_options, checked


@dataclass(frozen=True)
class Design:
    """Make one with `Design.of`, so that equal networks are equal values."""

    items: tuple[tuple[str, Value], ...]

    @classmethod
    def of(cls, choices: Mapping[str, Value]) -> Design:
        """Fill in stock YOLO11n's choices, and drop those that have no effect."""
        values = {**STOCK, **choices}
        for name in ("width", "aux_weight"):  # 1 and 1.0 would give different ids.
            values[name] = float(values[name])
        if values["levels"] == "P4-P5":
            del values["layer16"], values["layer19"]
        if not values["aux_head"]:
            del values["aux_weight"]
        blocks = [str(values[slot]) for slot in (*STAGES, "pooling") if slot in values]
        used = {option for block in blocks for option in block_options(block)}
        for option in {"odconv_kernels", "wavelet", "wavelet_levels"} - used:
            del values[option]
        return cls(tuple(values.items()))

    @classmethod
    def stored(cls, choices: Mapping[Any, Any], where: str) -> Design:
        """From a file, which may be someone else's: choices end up in Ultralytics' parser."""
        return cls.of({name: checked(name, v, f"{where}.{name}") for name, v in choices.items()})

    @property
    def choices(self) -> dict[str, Any]:
        return dict(self.items)

    @property
    def imgsz(self) -> int:
        return int(self.choices["imgsz"])

    @property
    def blocks(self) -> set[str]:
        return {str(value) for name, value in self.items if name in (*STAGES, "pooling")}

    @property
    def has_own_block(self) -> bool:
        from search_spaces.blocks import BLOCKS

        return any(name not in BLOCKS or BLOCKS[name].own for name in self.blocks)

    @property
    def id(self) -> str:
        """Short and stable. It starts with a letter, so no spreadsheet takes it for a number."""
        text = json.dumps(self.choices, sort_keys=True)
        return "d" + hashlib.sha256(text.encode()).hexdigest()[:7]

    def changed(self, choices: Mapping[str, Value]) -> Design:
        return Design.of({**self.choices, **choices})
