"""Depthwise convolution that stays on the fast and sound paths of oneDNN, torch's CPU backend.

Seen with torch 2.14 on an EPYC with AVX-512 BF16:

- In bfloat16, a kernel 15 or more columns wide never returns on 16 or fewer channels.
- The weight gradient is up to ten times slower than it need be if the kernel is over 3 columns
  wide, or taller than the map.

So a horizontal strip runs as a vertical one, and weight gradients are taken 3 columns at a time.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight

from search_spaces.blocks.layers import is_captured
from search_spaces.pickling import stable

_FAST_COLUMNS = 3


@stable
class Depthwise(nn.Conv2d):
    """Keeps the size of the map. The kernel's sides are odd."""

    def __init__(self, channels: int, height: int, width: int, *, bias: bool = True) -> None:
        padding = (height // 2, width // 2)
        super().__init__(
            channels, channels, (height, width), padding=padding, groups=channels, bias=bias
        )

    def forward(self, input: Tensor) -> Tensor:
        return convolve_depthwise(input, self.weight, self.bias)


def convolve_depthwise(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not x.is_cpu or is_captured():
        return _convolve(x, weight, bias)
    if torch.is_autocast_enabled("cpu"):
        x = x.to(torch.get_autocast_dtype("cpu"))
    weight = _crop(_crop(weight, 2, x.shape[2]), 3, x.shape[3]).to(x.dtype)
    turned = weight.shape[3] > weight.shape[2]
    if turned:
        x, weight = x.mT, weight.mT
    x = x.contiguous(memory_format=torch.channels_last)
    y: Tensor = _Convolution.apply(x, weight, None if bias is None else bias.to(x.dtype))
    return y.mT.contiguous(memory_format=torch.channels_last) if turned else y


def _convolve(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    channels, _, height, width = map(int, weight.shape)
    return functional.conv2d(x, weight, bias, padding=(height // 2, width // 2), groups=channels)


def _crop(weight: Tensor, dim: int, side: int) -> Tensor:
    """Drop the taps that only ever meet padding."""
    idle = weight.shape[dim] // 2 - (side - 1)
    return weight.narrow(dim, idle, 2 * side - 1) if idle > 0 else weight


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _convolve(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x, weight = ctx.saved_tensors
        channels, _, height, width = weight.shape
        grad = grad.contiguous(memory_format=torch.channels_last)
        padded = functional.pad(x, [width // 2] * 2 + [height // 2] * 2)
        pieces = []
        for first in range(0, width, _FAST_COLUMNS):
            columns = min(_FAST_COLUMNS, width - first)
            window = padded.narrow(3, first, x.shape[3] + columns - 1)
            window = window.contiguous(memory_format=torch.channels_last)
            shape = (channels, 1, height, columns)
            pieces.append(conv2d_weight(window, shape, grad, groups=channels))
        bias_grad = grad.sum((0, 2, 3)) if ctx.needs_input_grad[2] else None
        return _convolve(grad, weight.flip(2, 3)), torch.cat(pieces, 3), bias_grad
