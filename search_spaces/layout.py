"""Lay a design out as the rows of an Ultralytics model YAML, with absolute channel counts."""

import math
from typing import Any

from search_spaces.bridge import HEAD
from search_spaces.choices import block_options
from search_spaces.design import Design

type Row = list[Any]  # [source layers, repeats, module, arguments]


def layout(design: Design) -> tuple[list[Row], list[Row]]:
    """The rows of the backbone and of the head. With stock choices they are YOLO11's."""
    net = _laid_out(design)
    backbone = net.roles.index("attention") + 1
    return net.rows[:backbone], net.rows[backbone:]


def roles(design: Design) -> list[str]:
    """A name for each row, the same in every design that has such a row. Runs store them."""
    return _laid_out(design).roles


def _laid_out(design: Design) -> _Rows:
    net = _Rows(design)
    levels = design.choices["levels"]

    net.down(64)
    net.down(128)
    p2 = net.stage("layer2", 256, e=0.25)
    net.down(256)
    p3 = net.stage("layer4", 512, e=0.25)
    net.down(512)
    p4 = net.stage("layer6", 512, c3k=True)
    net.down(1024)
    net.stage("layer8", 1024, c3k=True)
    net.pooling(1024)
    p5 = net.attention(1024)

    top_down = [p5, net.merge_up(p4, "layer13", 512)]
    if levels != "P4-P5":
        top_down.append(net.merge_up(p3, "layer16", 256))
    if levels == "P2-P5":
        top_down.append(net.merge_up(p2, "layer16", 128))

    outputs = [top_down[-1]]
    if levels == "P2-P5":
        outputs.append(net.merge_down(top_down[2], "layer16", 256))
    if levels != "P4-P5":
        outputs.append(net.merge_down(top_down[1], "layer19", 512))
    outputs.append(net.merge_down(p5, "layer22", 1024, c3k=True))

    net.detect(outputs, top_down[::-1])
    return net


class _Rows:
    """Appends rows. Channels are given at width 1, and each method returns its last row's index."""

    def __init__(self, design: Design) -> None:
        self.choices = design.choices
        self.rows: list[Row] = []
        self.roles: list[str] = []

    def _add(self, role: str, module: str, arguments: list[Any], source: Any = -1) -> int:
        self.roles.append(role)
        self.rows.append([source, 1, module, arguments])
        return len(self.rows) - 1

    def _scaled(self, channels: int) -> int:
        scaled: int = 8 * math.ceil(channels * self.choices["width"] / 8)
        # C2PSA splits half of the deepest stage's channels evenly into heads of about 64.
        while channels == 1024 and scaled // 2 % max(scaled // 128, 1):
            scaled += 8
        return scaled

    def _block(self, role: str, name: str, channels: int, **position: Any) -> int:
        known = self.choices | position
        options = {key: known[key] for key in block_options(name) if key in known}
        return self._add(role, name, [self._scaled(channels), options])

    def down(self, channels: int, part: str = "down") -> int:
        return self._add(f"{part}{channels}", "Conv", [self._scaled(channels), 3, 2])

    def stage(
        self, slot: str, channels: int, c3k: bool = False, e: float = 0.5, role: str = ""
    ) -> int:
        role = role or slot
        if self.choices[slot] == "C3k2":
            return self._add(role, "C3k2", [self._scaled(channels), c3k, e])
        return self._block(role, self.choices[slot], channels, c3k=c3k, e=e)

    def pooling(self, channels: int) -> int:
        if self.choices["pooling"] == "SPPF":
            return self._add("pooling", "SPPF", [self._scaled(channels), 5])
        return self._block("pooling", self.choices["pooling"], channels)

    def attention(self, channels: int) -> int:
        if self.choices["attention"]:
            return self._add("attention", "C2PSA", [self._scaled(channels)])
        return self._add("attention", "nn.Identity", [])  # Later layers keep their numbers.

    def merge_up(self, other: int, slot: str, channels: int) -> int:
        self._add(f"upsample{channels}", "nn.Upsample", [None, 2, "nearest"])
        self._add(f"join up{channels}", "Concat", [1], [-1, other])
        return self.stage(slot, channels, role=f"up{channels}")

    def merge_down(self, other: int, slot: str, channels: int, c3k: bool = False) -> int:
        self.down(channels // 2, "back")
        self._add(f"join out{channels}", "Concat", [1], [-1, other])
        return self.stage(slot, channels, c3k, role=f"out{channels}")

    def detect(self, outputs: list[int], top_down: list[int]) -> int:
        options = {}
        if self.choices["towers"] == "half":
            options["tower_width"] = 0.5
        if self.choices["aux_head"]:
            options["aux_weight"] = self.choices["aux_weight"]
            outputs = outputs + top_down
        if not options:
            return self._add("head", "Detect", ["nc"], outputs)
        return self._add("head", HEAD, ["nc", options], outputs)
