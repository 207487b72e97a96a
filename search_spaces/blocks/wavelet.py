"""One level of the 2-D wavelet transform, and its inverse."""

import pywt
import torch
from torch import Tensor, nn
from torch.nn import functional

from search_spaces.pickling import stable


@stable
class Wavelet(nn.Module):
    """An orthogonal wavelet, with PyWavelets' `periodization` borders.

    Only that mode both halves the size and can be inverted. Channel `4c + b` of the result is band
    `b` of channel `c`, in the order of `pywt.dwt2`: approximation, horizontal, vertical, diagonal.
    """

    filters: Tensor

    def __init__(self, name: str) -> None:
        super().__init__()
        wavelet = pywt.Wavelet(name)
        low, high = torch.tensor([wavelet.rec_lo, wavelet.rec_hi])
        bands = [torch.outer(down, across) for across in (low, high) for down in (low, high)]
        self.register_buffer("filters", torch.stack(bands)[:, None])
        self.margin: int = wavelet.dec_len // 2 - 1

    def forward(self, x: Tensor) -> Tensor:
        """(B, C, H, W), with even sides, to (B, 4C, H/2, W/2)."""
        channels = int(x.shape[1])
        filters = self.filters.repeat(channels, 1, 1, 1)
        return functional.conv2d(_wrap(x, self.margin), filters, stride=2, groups=channels)

    def inverse(self, bands: Tensor) -> Tensor:
        channels = int(bands.shape[1]) // 4
        filters = self.filters.repeat(channels, 1, 1, 1)
        reach = (self.margin + 1) // 2
        return functional.conv_transpose2d(
            _wrap(bands, reach), filters, stride=2, padding=self.margin + 2 * reach, groups=channels
        )


def _wrap(x: Tensor, margin: int) -> Tensor:
    if margin == 0:
        return x
    x = torch.cat([x[:, :, -margin:], x, x[:, :, :margin]], 2)
    return torch.cat([x[..., -margin:], x, x[..., :margin]], 3)
