"""Omni-dimensional dynamic convolution (Li et al. 2022).

Symbols: B images, n kernels, k×k taps, C input and F output channels, P pixels.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from search_spaces.blocks.layers import global_average, is_captured, open_gate, per_channel
from search_spaces.blocks.norm import as_affine, batch_norm, fold_affine
from search_spaces.pickling import stable


@stable
class ODConv(nn.Module):
    """A convolution whose kernel each image weighs by channel, filter, tap and kernel."""

    def __init__(
        self, c_in: int, c_out: int, k: int = 3, kernels: int = 4, *, depthwise: bool = False
    ) -> None:
        super().__init__()
        if depthwise and c_in != c_out:
            raise ValueError("A depthwise ODConv keeps the number of channels.")
        hidden = max(c_in // 16, 16)
        self.k = k
        self.depthwise = depthwise
        # (n, F, k², C): with channels last, patches are cut from the input without transposing it.
        self.weight = nn.Parameter(torch.empty(kernels, c_out, k * k, 1 if depthwise else c_in))
        self.bias: nn.Parameter | None = None  # Only a folded BatchNorm leaves one.
        self.squeeze = nn.Linear(c_in, hidden, bias=False)
        self.norm: nn.BatchNorm2d | None = batch_norm(hidden)
        self.channel_head = nn.Linear(hidden, c_in)
        self.filter_head = None if depthwise else nn.Linear(hidden, c_out)
        self.tap_head = nn.Linear(hidden, k * k) if k > 1 else None
        self.kernel_head = nn.Linear(hidden, kernels) if kernels > 1 else None
        nn.init.normal_(self.weight, std=math.sqrt(2 / (c_out * k * k)))  # Kaiming, by fan-out.
        for layer in self.children():
            if isinstance(layer, nn.Linear):
                nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def forward(self, x: Tensor) -> Tensor:
        context = self._context(x)
        x = x * per_channel(self.channel_head(context).sigmoid())
        kernel = self.weight.to(x.dtype)
        if self.kernel_head is not None:
            # A matrix product, so that the FLOP counter sees it.
            mixed = self.kernel_head(context).softmax(1) @ kernel.flatten(1)
            kernel = mixed.view(-1, *kernel.shape[1:])
        taps = x.new_ones(1, 1) if self.tap_head is None else self.tap_head(context).sigmoid()
        taps = taps[:, None, :, None]
        # Exporters need patches: ONNX cannot take the batch size as a number of groups. They are
        # also the faster way where the kernels are larger than the map.
        if is_captured() or (not self.depthwise and x.shape[2] * x.shape[3] <= kernel.shape[1]):
            y = self._convolve_patches(x, kernel, taps)
        else:
            y = self._convolve_as_groups(x, kernel * taps)
        if self.filter_head is not None:
            y = y * per_channel(self.filter_head(context).sigmoid())
        return y if self.bias is None else y + per_channel(self.bias)

    def _context(self, x: Tensor) -> Tensor:
        z: Tensor = self.squeeze(global_average(x))
        if self.norm is None:
            return z.relu()
        if self.training and z.shape[0] == 1:  # One value has no statistics.
            scale, shift = as_affine(self.norm)
            return (z * scale + shift).relu()
        return functional.relu(self.norm(per_channel(z)).flatten(1))

    def _patches(self, x: Tensor) -> Tensor:
        """(B, C, H, W) to (B, P, k², C)."""
        _, channels, height, width = x.shape
        margin = self.k // 2
        rows = torch.arange(height, device=x.device)[:, None] * (width + 2 * margin)
        corners = (rows + torch.arange(width, device=x.device)).view(-1, 1)
        steps = torch.arange(self.k, device=x.device)
        taps = (steps[:, None] * (width + 2 * margin) + steps).view(1, -1)
        padded = functional.pad(x.permute(0, 2, 3, 1), [0, 0, *[margin] * 4]).flatten(1, 2)
        patches = padded.index_select(1, (corners + taps).flatten())
        return patches.view(-1, height * width, self.k**2, channels)

    def _convolve_patches(self, x: Tensor, kernel: Tensor, taps: Tensor) -> Tensor:
        patches = self._patches(x)
        if self.depthwise:
            return (patches.permute(0, 3, 1, 2) @ (kernel * taps)).reshape(x.shape)
        rows, filters = (patches * taps).flatten(2), kernel.flatten(2)
        y = (
            rows @ filters.transpose(1, 2)
            if is_captured() or len(filters) == 1
            else _Products.apply(rows, filters)
        )
        return y.view(-1, x.shape[2], x.shape[3], kernel.shape[1]).permute(0, 3, 1, 2)

    def _convolve_as_groups(self, x: Tensor, kernel: Tensor) -> Tensor:
        """Stack the images' channels, and give each image's group its own kernel."""
        batch, channels, height, width = x.shape
        stacked = x.permute(2, 3, 0, 1).reshape(1, height, width, -1).permute(0, 3, 1, 2)
        kernel = kernel.expand(batch, -1, -1, -1).flatten(0, 1)
        kernel = kernel.unflatten(1, (self.k, self.k)).permute(0, 3, 1, 2)
        groups = batch * channels if self.depthwise else batch
        y = functional.conv2d(stacked, kernel, padding=self.k // 2, groups=groups)
        y = y.permute(0, 2, 3, 1).reshape(height, width, batch, -1).permute(2, 3, 0, 1)
        return y.contiguous(memory_format=torch.channels_last)

    def start_from(self, plain: nn.Conv2d) -> None:
        """Give a plain convolution's output, whatever the image."""
        gain = 1.0
        for head in (self.channel_head, self.filter_head, self.tap_head):
            gain *= open_gate(head) if head else 1
        self.weight.copy_(plain.weight.flatten(2).mT / gain)

    def fold(self) -> None:
        if self.norm is not None:
            fold_affine(self.squeeze, *as_affine(self.norm))
            self.norm = None

    def absorb(self, scale: Tensor, shift: Tensor) -> None:
        """Take in the BatchNorm that follows."""
        self.weight.mul_(scale[:, None, None])
        self.bias = nn.Parameter(shift)


class _Products(torch.autograd.Function):
    """A Bᵀ, with each gradient laid out as its operand. Autograd would transpose one."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        return a @ b.mT

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        a, b = ctx.saved_tensors
        return grad @ b.to(grad.dtype), grad.mT @ a.to(grad.dtype)
