"""Small pieces that several blocks use."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Bottleneck


def is_captured() -> bool:
    """Whether an exporter, a compiler or the FLOP counter is recording the operations."""
    tracing: bool = torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
    return tracing or torch.compiler.is_compiling()


def global_average(x: Tensor) -> Tensor:
    """(batch, channels, height, width) to (batch, channels)."""
    # The permutation makes the gradient channels-last; adding a mismatched one is 10 times slower.
    return x.permute(0, 2, 3, 1).mean((1, 2))


def with_dense_gradient(x: Tensor) -> Tensor:
    """For a map that is joined to others: its gradient is a slice, and those are slow on CPUs."""
    if x.requires_grad and x.is_cpu and not is_captured():
        x.register_hook(lambda grad: grad.contiguous(memory_format=torch.channels_last))
    return x


def per_channel(values: Tensor) -> Tensor:
    """Let (channels,) or (batch, channels) values broadcast over a feature map."""
    return values[..., None, None]


def replace_bottlenecks(block: nn.Module, replace: Callable[[Bottleneck], nn.Module]) -> None:
    for name, module in list(block.named_modules()):
        if isinstance(module, Bottleneck):
            block.set_submodule(name, replace(module))


def open_gate(head: nn.Linear) -> float:
    """Make the sigmoid of `head` a constant that does not yet saturate, and return it."""
    nn.init.zeros_(head.weight)
    return nn.init.constant_(head.bias, 2).sigmoid()[0].item()


def copy_shared(block: nn.Module, stock: nn.Module) -> None:
    """Copy the tensors that have the same name and shape in both."""
    theirs = stock.state_dict()
    for name, tensor in block.state_dict().items():
        if name in theirs and theirs[name].shape == tensor.shape:
            tensor.copy_(theirs[name])
