"""Teach stock Ultralytics our blocks, without forking it.

It has no way to register a block, so some of its functions are wrapped. Only models whose YAML has
our key are treated differently. Our own modules are imported late, as they import Ultralytics.
"""

from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

from search_spaces import pickling

KEY = "steelnas"
HEAD = "SearchDetect"


def install(tasks: ModuleType) -> None:
    """Wrap the parser, the loader, the loss and the fusing in `ultralytics.nn.tasks`."""
    pickling.publish()
    model = tasks.DetectionModel
    vars(tasks)["parse_model"] = _with_our_blocks(tasks.parse_model)
    vars(tasks)["torch_safe_load"] = _with_our_classes(tasks.torch_safe_load)
    model.init_criterion = _with_our_loss(model.init_criterion)
    model.fuse = _with_our_folds(model.fuse)


def _with_our_blocks(parse_model: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(parse_model)
    def parse(d: dict[str, Any], ch: int, verbose: bool = True) -> Any:
        if KEY not in d:
            return parse_model(d, ch, verbose)
        from search_spaces.parsing import parse_design

        return parse_design(parse_model, d, ch, verbose)

    return parse


def _with_our_classes(stock_load: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(stock_load)
    def load(*args: Any, **kwargs: Any) -> Any:
        from torch.serialization import add_safe_globals

        add_safe_globals([*pickling.classes().values()])  # For ULTRALYTICS_SAFE_LOAD=1.
        return stock_load(*args, **kwargs)

    return load


def _with_our_loss(init_criterion: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(init_criterion)
    def init(model: Any) -> Any:
        if KEY not in getattr(model, "yaml", ()) or model.yaml["head"][-1][2] != HEAD:
            return init_criterion(model)
        from search_spaces.criterion import DesignLoss

        return DesignLoss(model)

    return init


def _with_our_folds(stock_fuse: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(stock_fuse)
    def fuse(model: Any, *args: Any, **kwargs: Any) -> Any:
        if KEY in getattr(model, "yaml", ()) and not model.is_fused():
            from search_spaces.blocks.norm import fold_all

            fold_all(model)
        return stock_fuse(model, *args, **kwargs)

    return fuse
