"""Start a design from a YOLO11 checkpoint or one of ours, whatever its width and blocks.

Layers are paired by their role, as their numbers move with the detection levels. Along each axis,
channels are paired at even spacing: that keeps the halves and thirds that blocks split and join.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from ultralytics.nn.modules import SPPF, C3k2
from ultralytics.utils.torch_utils import initialize_weights

from search_spaces.blueprint import Blueprint
from search_spaces.bridge import KEY
from search_spaces.choices import STAGES, STOCK
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.layout import layout, roles
from trials.checkpoints import Checkpoint
from trials.data.names import folded
from trials.starts import Start, StartingWeights
from trials.weights import load_tensors

type _Indices = NDArray[np.intp]
type _Pairs = tuple[_Indices, _Indices]  # Of one axis: the checkpoint's indices, and ours.
_STEM, _STEM_CHANNELS = "down64", 64


def convert(checkpoint: Checkpoint) -> tuple[Start, dict[str, Tensor]]:
    model, design = checkpoint.model, _design_of(checkpoint)
    tensors = {
        f"{role}/{name}": tensor.clone()
        for role, layer in _layers(model, design).items()
        for name, tensor in layer.state_dict().items()
    }
    stem = tensors[f"{_STEM}/conv.weight"]
    # Our models see grey as three equal channels, which is the same as summing the stem's.
    tensors[f"{_STEM}/conv.weight"] = stem.expand(-1, 3, -1, -1) * stem.shape[1] / 3
    start = Start(
        name=checkpoint.path.name,
        digest=checkpoint.digest,
        width=design.choices["width"] if KEY in model.yaml else len(stem) / _STEM_CHANNELS,
        classes=checkpoint.classes,
        blocks={role: row[2] for role, row in _rows(design).items()},
        joins=_joins(_inputs(model, design, stem.shape[1])),
    )
    return start, tensors


@torch.no_grad()
def load_into(model: Any, blueprint: Blueprint, weights: StartingWeights) -> float:
    """Returns the share of the inference model's parameters that came from the checkpoint."""
    start, design, stored = weights.start, blueprint.design, load_tensors(weights.file)
    inputs = _inputs(model, design, 3)
    joins, loaded, total = _joins(inputs), 0.0, 0
    for place, layer in _layers(model, design).items():
        role = place.removeprefix("aux ")
        tensors = {k.partition("/")[2]: v for k, v in stored.items() if k.startswith(f"{role}/")}
        join = (start.joins[role], joins[role]) if role in joins and role in start.joins else None
        classes = _same_classes(start, blueprint) if role.startswith("class") else None
        copy = partial(_copy, tensors=tensors, join=join, classes=classes)
        if start.blocks.get(role) in ("C3k2", "SPPF") and hasattr(layer, "start_from"):
            stock = stock_block(design, role, inputs[role].shape[1])
            # What the checkpoint left random in the stock block is random here too.
            share = _changed(stock, copy) * _changed(layer, methodcaller("start_from", stock))
        else:
            share = _changed(layer, copy)
        size = sum(map(torch.numel, layer.parameters())) * (place == role)
        loaded, total = loaded + share * size, total + size
    return loaded / total


def stock_block(design: Design, role: str, c_in: int) -> nn.Module:
    """The block that YOLO11 has in this role, at the design's width."""
    plain = design.changed({slot: STOCK[slot] for slot in (*STAGES, "pooling")})
    name, (c_out, *options) = _rows(plain)[role][2:]
    block = SPPF(c_in, c_out) if name == "SPPF" else C3k2(c_in, c_out, 1, *options)
    initialize_weights(block)
    return block.eval()


def _changed(layer: nn.Module, change: Callable[[nn.Module], None]) -> float:
    """The share of the layer's parameters to which `change` gives new values, other than 0."""
    before = [parameter.clone() for parameter in layer.parameters()]
    change(layer)
    pairs = zip(layer.parameters(), before, strict=True)
    changed = sum(int(((new != old) & (new != 0)).sum()) for new, old in pairs)
    return changed / max(sum(map(torch.numel, before)), 1)


def _design_of(checkpoint: Checkpoint) -> Design:
    model, where = checkpoint.model, f"--weights {checkpoint.path}"
    if model.is_fused():
        raise UserError(f"{where}: it is fused for inference. Use the file that training wrote.")
    if KEY in model.yaml:
        return Design.stored(model.yaml[KEY]["choices"], f"{where}: choices")
    stock = Design.of({})
    kinds = [row[2].removeprefix("nn.") for row in _rows(stock).values()]
    if [type(layer).__name__ for layer in model.model] != kinds or model.model[-1].reg_max != 16:
        raise UserError(f"{where}: neither a YOLO11 nor a model of ours, so its layers do not fit.")
    return stock


def _rows(design: Design) -> dict[str, list[Any]]:
    backbone, head = layout(design)
    return dict(zip(roles(design), backbone + head, strict=True))


def _layers(model: Any, design: Design) -> dict[str, Any]:
    """By role. Each of the head's towers is a layer, named for its stride."""
    *layers, head = model.model
    found = dict(zip(roles(design), layers, strict=False))
    towers = {"box": "cv2", "class": "cv3", "aux box": "aux_cv2", "aux class": "aux_cv3"}
    for kind, name in towers.items():
        for stride, tower in zip(head.stride.tolist(), getattr(head, name, ()), strict=False):
            found[f"{kind}{stride:g}"] = tower
    return found


def _inputs(model: Any, design: Design, channels: int) -> dict[str, Any]:
    """What the layer of each role is given, for a blank image."""
    seen: list[Any] = []
    hooks = [m.register_forward_pre_hook(lambda _, x: seen.append(x[0])) for m in model.model]
    with torch.no_grad():
        model.eval()(torch.zeros(1, channels, 32, 32))
    for hook in hooks:
        hook.remove()
    return dict(zip(roles(design), seen, strict=True))


def _joins(inputs: dict[str, Any]) -> dict[str, int]:
    """For each layer that follows a concatenation, the channels of its first part."""
    following = zip(list(inputs)[1:], inputs.values(), strict=False)
    return {role: int(x[0].shape[1]) for role, x in following if isinstance(x, list)}


def _same_classes(start: Start, blueprint: Blueprint) -> _Pairs:
    known = {folded(name): index for index, name in enumerate(start.classes)}
    names = enumerate(map(folded, blueprint.classes))
    pairs = np.array([(known[name], i) for i, name in names if name in known], int).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def _copy(
    layer: nn.Module,
    tensors: Mapping[str, Tensor],
    join: tuple[int, int] | None,
    classes: _Pairs | None,
) -> None:
    for name, target in layer.state_dict().items():
        source, owner = tensors.get(name), layer.get_submodule(name.rpartition(".")[0])
        if source is None or source.ndim != target.ndim:
            continue
        if not target.ndim:
            target.copy_(source)
            continue
        if isinstance(owner, nn.Conv2d) and source.shape[2:] != target.shape[2:]:
            continue
        parts = [
            ([np.arange(a)], [np.arange(b)])
            for a, b in zip(source.shape, target.shape, strict=True)
        ]
        if join and name == "cv1.conv.weight":
            parts[1] = np.split(parts[1][0][0], join[:1]), np.split(parts[1][1][0], join[1:])
        if ".qkv." in name:
            parts[0] = _queries_keys_values(len(source)), _queries_keys_values(len(target))
        axes = [_paired(*each) for each in parts]
        if classes and name in ("2.weight", "2.bias"):
            axes[0] = classes
        theirs, ours = zip(*axes, strict=True)
        target[ours[0]] = 0  # In a wider layer, a loaded filter ignores the new inputs.
        target[np.ix_(*ours)] = source[np.ix_(*theirs)]


def _paired(theirs: Sequence[_Indices], ours: Sequence[_Indices]) -> _Pairs:
    """From each part, as many evenly spaced indices as the smaller side has."""
    counts = [min(len(a), len(b)) for a, b in zip(theirs, ours, strict=True)]

    def spaced(parts: Sequence[_Indices]) -> _Indices:
        each = zip(parts, counts, strict=True)
        return np.concatenate([part[np.arange(n) * len(part) // max(n, 1)] for part, n in each])

    return spaced(theirs), spaced(ours)


def _queries_keys_values(channels: int) -> list[_Indices]:
    """C2PSA lays them out head by head, with about 64 values and half as many of the others."""
    heads = np.arange(channels).reshape(max(channels // 128, 1), -1)
    keys = heads.shape[1] // 4
    return [part.ravel() for part in np.split(heads, [keys, 2 * keys], 1)]
