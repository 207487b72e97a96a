"""FLOPs and parameters of a design's fused inference model, exact and known before training."""

import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any
from unittest import mock

import torch
from torch import nn

from search_spaces.blueprint import Blueprint

# fvcore compiles two losses that we never use, with a function that newer torches lack.
with mock.patch.object(torch.jit, "script", lambda function: function, create=True):
    from fvcore.nn import FlopCountAnalysis

# Twice fvcore's count of these is the figure that Ultralytics and both papers report.
_MULTIPLY_ADDS = ("conv", "matmul", "linear", "addmm", "bmm", "einsum")

type _Shape = tuple[int, ...]


@dataclass(frozen=True)
class Cost:
    flops: int
    params: int
    # These two predict training time, which FLOPs alone do badly.
    tensors: int  # Parameter tensors: each means some calls, however small it is.
    activations: int  # Values that the innermost modules put out for one image.

    @property
    def gflops(self) -> float:
        return self.flops / 1e9


# A count takes a trace. Designs share most layers, so each row is traced once per input shape.
_layers: dict[tuple[str, int, tuple[_Shape, ...]], tuple[Cost, _Shape]] = {}


@lru_cache(maxsize=4096)
def cost_of(blueprint: Blueprint) -> Cost:
    blueprint = blueprint.for_inference()
    config = blueprint.config()
    model: Any = None
    shapes: list[_Shape] = []
    costs = []
    for index, (source, _, *module) in enumerate(config["backbone"] + config["head"]):
        sources = source if isinstance(source, list) else [source]
        inputs = tuple(shapes[each] for each in sources) if shapes else ((1, 3, *blueprint.shape),)
        key = (json.dumps(module), config["nc"], inputs)
        if key not in _layers:
            if model is None:
                with torch.random.fork_rng(devices=[]):
                    model = blueprint.build().eval().fuse(verbose=False)
            zeros = [torch.zeros(shape) for shape in inputs]
            _layers[key] = measure(model.model[index], zeros if len(zeros) > 1 else zeros[0])
        cost, shape = _layers[key]
        costs.append(astuple(cost))
        shapes.append(shape)
    return Cost(*map(sum, zip(*costs, strict=True)))


def forget_costs() -> None:
    """For when a name comes to mean another block."""
    _layers.clear()
    cost_of.cache_clear()


@torch.no_grad()
def measure(layer: nn.Module, x: Any) -> tuple[Cost, _Shape]:
    """One layer's cost on input `x`, and the shape of its output."""
    sizes: list[int] = []
    hooks = [
        module.register_forward_hook(lambda _, __, output: sizes.append(_values(output)))
        for module in layer.modules()
        if not list(module.children())
    ]
    output = layer(x)
    for hook in hooks:
        hook.remove()
    flops = _flops(layer, x)
    parameters = list(layer.parameters())
    if flops == 0 and any(parameter.ndim > 1 for parameter in parameters):
        raise RuntimeError(
            f"fvcore counted no FLOPs for {type(layer).__name__}, which has weights."
        )
    cost = Cost(flops, sum(map(torch.numel, parameters)), len(parameters), sum(sizes))
    return cost, tuple(output.shape) if isinstance(output, torch.Tensor) else ()


def _values(output: object) -> int:
    return output.numel() if isinstance(output, torch.Tensor) else 0


def _flops(layer: nn.Module, x: Any) -> int:
    with warnings.catch_warnings(action="ignore"):  # Torch warns of the tracing.
        analysis = FlopCountAnalysis(layer, (x,))
        analysis.unsupported_ops_warnings(False).uncalled_modules_warnings(False)
        # The tracer notes the whole Python stack at every operation, and a new thread has none.
        with ThreadPoolExecutor(1) as pool:
            counts = pool.submit(torch.no_grad()(analysis.by_operator)).result()
    return 2 * int(sum(counts[name] for name in _MULTIPLY_ADDS))
