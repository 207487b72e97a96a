"""Small pieces that several blocks use."""

from collections.abc import Callable

from torch import Tensor, nn
from ultralytics.nn.modules import Bottleneck


def depthwise(channels: int, height: int, width: int, *, bias: bool = True) -> nn.Conv2d:
    padding = (height // 2, width // 2)
    return nn.Conv2d(channels, channels, (height, width), 1, padding, groups=channels, bias=bias)


def global_average(x: Tensor) -> Tensor:
    """(batch, channels, height, width) to (batch, channels)."""
    return x.mean((2, 3))


def per_channel(values: Tensor) -> Tensor:
    """Let (channels,) or (batch, channels) values broadcast over a feature map."""
    return values[..., None, None]


def replace_bottlenecks(block: nn.Module, replace: Callable[[Bottleneck], nn.Module]) -> None:
    for name, module in list(block.named_modules()):
        if isinstance(module, Bottleneck):
            block.set_submodule(name, replace(module))
