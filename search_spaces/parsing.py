"""Build layers from rows that name our blocks, by way of Ultralytics' parser."""

from collections.abc import Callable
from typing import Any

from torch import nn
from ultralytics.utils import LOGGER

from search_spaces import pickling
from search_spaces.blocks import BLOCKS, SearchDetect
from search_spaces.bridge import HEAD


def parse_design(
    stock_parser: Callable[..., Any], config: dict[str, Any], channels: int, verbose: bool
) -> tuple[nn.Sequential, list[int]]:
    """Let the parser wire stock stand-ins, which reveal the input channels, then swap ours in."""
    pickling.classes()  # A user's block must have its stable name before any trainer saves it.
    rows = config["backbone"] + config["head"]
    stand_ins = [[*row[:2], *_stand_in(*row[2:])] for row in rows]
    # The scale comes from the file's name, and would change blocks in a file called yolo11x-a.yaml.
    stock_config = {**config, "scale": "", "backbone": stand_ins, "head": []}
    layers, saved = stock_parser(stock_config, channels, False)
    for index, (source, _, name, arguments) in enumerate(rows):
        if name == HEAD:
            inputs = [tower[0].conv.in_channels for tower in layers[index].cv2]
            layers[index] = SearchDetect(config["nc"], inputs, **arguments[1])
        elif _is_ours(name):
            c_in, (c_out, options) = layers[index].cv1.conv.in_channels, arguments
            layers[index] = BLOCKS[name].build(c_in, c_out, **options)
        layer = layers[index]
        layer.i, layer.f, layer.type = index, source, name
        layer.np = sum(parameter.numel() for parameter in layer.parameters())
        if verbose:
            LOGGER.info(f"{index:>3}{source!s:>26}{layer.np:10}  {name:<14}{arguments}")
    return layers, saved


def _is_ours(name: str) -> bool:
    return name in BLOCKS and not BLOCKS[name].stock


def _stand_in(name: str, arguments: list[Any]) -> tuple[str, list[Any]]:
    if name == HEAD:
        return "Detect", ["nc"]
    if _is_ours(name):
        # Without any C3k2 row the parser would build YOLOv8's heavier head.
        return "C3k2", [arguments[0], False, 0.25]
    return name, list(arguments)
