"""Open a user's `.pt` file without running any code from it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.serialization import add_safe_globals, get_unsafe_globals_in_checkpoint
from ultralytics.nn.modules import Detect
from ultralytics.nn.tasks import DetectionModel, _SafeLoad, guess_model_task

from search_spaces import pickling
from search_spaces.choices import MAX_IMGSZ, up_to_stride
from search_spaces.errors import UserError

_LARGEST_BYTES = 2**30


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    digest: str
    model: Any
    classes: tuple[str, ...]
    imgsz: int | None  # The long side at which it was trained.

    @classmethod
    def read(cls, path: Path, option: str) -> Checkpoint:
        path = Path(path).expanduser()
        if not path.is_file():
            raise UserError(f"{option} {path}: no such file. steelnas downloads nothing.")
        if path.stat().st_size > _LARGEST_BYTES:
            raise UserError(f"{option} {path}: larger than the limit of 1 GB.")
        content = _unpickled(path, f"{option} {path}")
        model = isinstance(content, dict) and (content.get("ema") or content.get("model"))
        if not isinstance(model, DetectionModel) or not _detects_boxes(model):
            raise UserError(f"{option} {path}: it holds no Ultralytics detector of boxes.")
        names: Any = model.names
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return cls(
            path=path.absolute(),
            digest=digest,
            model=model.float().eval(),
            classes=tuple(str(names[index]) for index in range(len(names))),
            imgsz=_long_side((content.get("train_args") or {}).get("imgsz")),
        )


def _unpickled(path: Path, where: str) -> Any:
    # Ultralytics' public loader drops quotes from the path, and then looks for it online.
    add_safe_globals([*pickling.classes().values()])
    allow_known_classes: Any = _SafeLoad.register
    unknown = []
    try:
        allow_known_classes(path)
        unknown = get_unsafe_globals_in_checkpoint(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # A damaged pickle can fail in any way.
        cause = "not an Ultralytics .pt file, or damaged"
    if any(name.startswith(f"{pickling.MODULE}.{pickling.OWN}") for name in unknown):
        cause = "it has a block from a plugin. Name that with --plugin"
    elif unknown:
        cause = f"it needs {min(unknown)}, and opening that could run code"
    raise UserError(f"{where}: {cause}.")


def _detects_boxes(model: Any) -> bool:
    return isinstance(model.model[-1], Detect) and guess_model_task(model) == "detect"


def _long_side(size: object) -> int | None:
    side = max(size) if isinstance(size, list | tuple) and size else size
    if not isinstance(side, int) or not 0 < side <= MAX_IMGSZ:
        return None
    return up_to_stride(side)  # As its trainer rounded it.
