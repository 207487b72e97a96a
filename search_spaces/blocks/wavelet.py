"""One level of the 2-D wavelet transform, and its inverse."""

from functools import cache

import numpy as np
import pywt
import torch
from torch import Tensor, nn
from torch.nn import functional

from search_spaces.blocks.layers import is_captured
from search_spaces.pickling import stable


@stable
class Wavelet(nn.Module):
    """An orthogonal wavelet, with PyWavelets' `periodization` borders.

    Only that mode both halves the size and can be inverted. The result holds four bands of C
    channels each, in the order of `pywt.dwt2`: approximation, horizontal, vertical, diagonal.

    It is exported and counted as a grouped convolution, which does the least arithmetic. In torch
    a matrix product along each axis is several times faster.
    """

    filters: Tensor

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        wavelet = pywt.Wavelet(name)
        low, high = torch.tensor([wavelet.rec_lo, wavelet.rec_hi])
        bands = [torch.outer(down, across) for across in (low, high) for down in (low, high)]
        self.register_buffer("filters", torch.stack(bands)[:, None])
        self.margin: int = wavelet.dec_len // 2 - 1

    def forward(self, x: Tensor) -> Tensor:
        """(B, C, H, W), with even sides, to (B, 4C, H/2, W/2)."""
        if is_captured():
            return self._analyse_by_convolution(x)
        batch, channels, height, width = x.shape
        y = _along_both_axes(x.permute(0, 2, 3, 1), *self._matrices(x, height, width))
        y = y.view(batch, 2, height // 2, 2, width // 2, channels).permute(0, 2, 4, 3, 1, 5)
        return y.flatten(3).permute(0, 3, 1, 2)

    def inverse(self, bands: Tensor) -> Tensor:
        if is_captured():
            return self._invert_by_convolution(bands)
        y = bands.permute(0, 2, 3, 1).unflatten(3, (2, 2, -1)).permute(0, 4, 1, 3, 2, 5)
        y = y.reshape(len(y), 2 * bands.shape[2], 2 * bands.shape[3], -1)
        down, across = self._matrices(y, *y.shape[1:3])
        return _along_both_axes(y, down.T, across.T).permute(0, 3, 1, 2)

    def _matrices(self, like: Tensor, *sides: int) -> list[Tensor]:
        return [_matrix(self.name, side, like.dtype, like.device) for side in sides]

    def _analyse_by_convolution(self, x: Tensor) -> Tensor:
        channels = int(x.shape[1])
        filters = self.filters.repeat(channels, 1, 1, 1)
        y = functional.conv2d(_wrap(x, self.margin), filters, stride=2, groups=channels)
        return _regroup(y, channels, 4)

    def _invert_by_convolution(self, bands: Tensor) -> Tensor:
        channels = int(bands.shape[1]) // 4
        filters = self.filters.repeat(channels, 1, 1, 1)
        reach = (self.margin + 1) // 2
        wrapped = _wrap(_regroup(bands, 4, channels), reach)
        return functional.conv_transpose2d(
            wrapped, filters, stride=2, padding=self.margin + 2 * reach, groups=channels
        )


@cache
def _matrix(name: str, side: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """The 1-D transform: its upper rows give the approximation, its lower rows the detail."""
    rows = np.concatenate(pywt.dwt(np.eye(side), name, "periodization", axis=0))
    with torch.inference_mode(False):  # Or training could not use what validation has cached.
        return torch.tensor(rows, dtype=dtype, device=device)


def _along_both_axes(x: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """Multiply the columns and the rows of a (B, H, W, C) map."""
    batch, height, width, channels = x.shape
    y = down.expand(batch, -1, -1).bmm(x.reshape(batch, height, -1))
    y = across.expand(batch * height, -1, -1).bmm(y.view(-1, width, channels))
    return y.view(x.shape)


def _regroup(x: Tensor, outer: int, inner: int) -> Tensor:
    """Read the channels as an outer × inner table, and transpose it."""
    return x.reshape(-1, outer, inner, x.shape[2], x.shape[3]).transpose(1, 2).flatten(1, 2)


def _wrap(x: Tensor, margin: int) -> Tensor:
    if margin == 0:
        return x
    x = torch.cat([x[:, :, -margin:], x, x[:, :, :margin]], 2)
    return torch.cat([x[..., -margin:], x, x[..., :margin]], 3)
