"""What a block must do before a search spends a night on it."""

import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import methodcaller
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.serialization import get_unsafe_globals_in_checkpoint
from ultralytics.nn.modules import SPPF, C3k2

from search_spaces import pickling
from search_spaces.blocks import BLOCKS
from search_spaces.blueprint import Blueprint
from search_spaces.choices import STOCK
from search_spaces.cost import measure
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.plugin import Plugin
from trials.devices import fast_precision
from trials.exporting import write_onnx
from trials.weights import save_for_inference

_C_IN, _C_OUT = 96, 64
_MAPS = ((1, 1), (7, 7), (21, 20))
# Whoever loads a checkpoint has these. Any other name would make Ultralytics install a package.
_SHIPPED = ("torch", "torchvision", "ultralytics", "numpy", "builtins", "collections", "functools")


def check_block(plugin: Plugin, name: str, designs: Sequence[Design]) -> None:
    """Raise a `UserError` that says what fails. `designs` have the block at each of its sizes."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        for task, check in _checks(name, designs):
            try:
                check()
            except Exception as error:
                raise UserError(
                    f"--plugin {plugin.path}: {name} cannot {task}: {plugin.explain(error)}"
                ) from None


def _checks(name: str, designs: Sequence[Design]) -> Iterator[tuple[str, Callable[[], object]]]:
    block, known = BLOCKS[name], STOCK | {"c3k": False, "e": 0.5}
    options = {option: known[option] for option in block.options if option in known}
    build = partial(block.build, _C_IN, _C_OUT, **options)
    yield f"be built from {_C_IN} input and {_C_OUT} output channels", build
    for size in _MAPS:
        yield f"take a {size[0]}×{size[1]} map", partial(_keeps_shape, build().train(), 2, size)
    yield "train on a batch of one", lambda: _keeps_shape(build().train(), 1, _MAPS[1])
    yield "learn", lambda: _learns(build())
    yield "have its FLOPs counted", lambda: measure(build().eval(), _features(1, _MAPS[1]))
    yield "be saved in a .pt file", lambda: _pickles(build())
    if hasattr(block.build, "start_from"):
        stock = SPPF(_C_IN, _C_OUT) if block.slot == "pooling" else C3k2(_C_IN, _C_OUT)
        yield (
            "start from a stock block",
            torch.no_grad()(lambda: methodcaller("start_from", stock)(build())),
        )
    blueprints = [Blueprint(design, ("defect",), (64, 64)) for design in designs]
    for each in blueprints:
        yield f"run in a network of width {each.design.choices['width']:g}", each.build
    for each in blueprints[:1]:
        yield "be exported to ONNX", partial(_exports, each)


def _features(batch: int, size: tuple[int, int]) -> Tensor:
    return torch.randn(batch, _C_IN, *size).contiguous(memory_format=torch.channels_last)


def _keeps_shape(block: nn.Module, batch: int, size: tuple[int, int]) -> None:
    output, wanted = block(_features(batch, size)), (batch, _C_OUT, *size)
    if output.shape != wanted:
        raise UserError(f"its output has the shape {tuple(output.shape)}, and needs {wanted}.")
    if not output.isfinite().all():
        raise UserError("its output is not finite.")


def _learns(block: nn.Module) -> None:
    precision = fast_precision(torch.device("cpu"))
    x = _features(2, _MAPS[1]).requires_grad_()
    with torch.autocast("cpu", torch.bfloat16, precision == torch.bfloat16):
        output = block(x.to(precision))
    (output * torch.randn_like(output)).sum().backward()
    for name, tensor in [("its input", x), *block.named_parameters()]:
        if tensor.requires_grad and (tensor.grad is None or not tensor.grad.isfinite().all()):
            raise UserError(f"{name} gets no finite gradient.")


def _pickles(block: nn.Module) -> None:
    pickling.classes()
    file = io.BytesIO()
    torch.save(block, file)
    file.seek(0)
    for name in get_unsafe_globals_in_checkpoint(file):
        if name.partition(".")[0] not in _SHIPPED:
            raise UserError(
                f"it holds a {name}, and Ultralytics would install a package of that name where "
                "the module is missing. Define that class in the plugin itself."
            )


@torch.no_grad()
def _exports(blueprint: Blueprint) -> None:
    model = blueprint.build().train()
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0  # With fresh statistics the signal dies out, and hides any fault.
    model(torch.rand(16, 3, *blueprint.shape))
    with tempfile.TemporaryDirectory() as folder:
        save_for_inference(model, Path(folder, "weights"))
        write_onnx(blueprint, Path(folder, "weights"), Path(folder, "block.onnx"))
