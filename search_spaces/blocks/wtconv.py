"""Wavelet convolution (Finder et al. 2024)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from search_spaces.blocks.depthwise import Depthwise, convolve_depthwise
from search_spaces.blocks.layers import is_captured
from search_spaces.blocks.norm import fold_affine
from search_spaces.blocks.wavelet import Wavelet
from search_spaces.pickling import stable


@stable
class ScaledDepthwise(nn.Module):
    """A depthwise convolution times a learned scale per channel."""

    def __init__(self, channels: int, k: int, scale: float, *, bias: bool) -> None:
        super().__init__()
        self.conv = Depthwise(channels, k, k, bias=bias)
        self.scale: nn.Parameter | None = nn.Parameter(torch.full((channels,), scale))

    def forward(self, x: Tensor) -> Tensor:
        weight: Tensor = self.conv.weight
        bias: Tensor | None = self.conv.bias
        if self.scale is not None:  # Scaling the kernel saves a pass over the feature map.
            weight = weight * self.scale.view(-1, 1, 1, 1)
            bias = None if bias is None else bias * self.scale
        return convolve_depthwise(x, weight, bias)

    def fold(self) -> None:
        if self.scale is not None:
            fold_affine(self.conv, self.scale)
            self.scale = None


@stable
class WTConv(nn.Module):
    """A depthwise convolution, plus one on the wavelet bands at each of several levels."""

    def __init__(self, channels: int, k: int = 5, levels: int = 1, wavelet: str = "haar") -> None:
        super().__init__()
        self.wavelet = Wavelet(wavelet)
        self.base = ScaledDepthwise(channels, k, 1.0, bias=True)
        self.levels = nn.ModuleList(
            ScaledDepthwise(4 * channels, k, 0.1, bias=False) for _ in range(levels)
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.base(x) + self._filter_bands(x, 0)
        return y

    def _filter_bands(self, x: Tensor, level: int) -> Tensor:
        height, width = x.shape[2:]
        # An export always pads, by 0 if need be, so that a dynamic one takes any size.
        padded = is_captured() or height % 2 or width % 2
        if padded:
            x = functional.pad(x, [0, width % 2, 0, height % 2])
        y = self.wavelet.inverse(self._filter(self.wavelet(x), level))
        return y[:, :, :height, :width] if padded else y

    def _filter(self, bands: Tensor, level: int) -> Tensor:
        filtered: Tensor = self.levels[level](bands)
        if level + 1 == len(self.levels):
            return filtered
        channels = bands.shape[1] // 4
        approximation = filtered[:, :channels] + self._filter_bands(bands[:, :channels], level + 1)
        return torch.cat([approximation, filtered[:, channels:]], 1)

    def absorb(self, scale: Tensor, shift: Tensor) -> None:
        """Take in the BatchNorm that follows. The scales must have been folded."""
        fold_affine(self.base.conv, scale, shift)
        for level in self.levels:
            assert isinstance(level, ScaledDepthwise)
            fold_affine(level.conv, scale.repeat(4))
