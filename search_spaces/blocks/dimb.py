"""The dynamic inception mixer block, and the C3k2 built from it (DIDW §3.2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import C3k2, Conv

from search_spaces.blocks.depthwise import Depthwise
from search_spaces.blocks.dynamic_inception import DynamicInceptionDWConv2d
from search_spaces.blocks.layers import per_channel, replace_bottlenecks, with_dense_gradient
from search_spaces.blocks.norm import batch_norm
from search_spaces.blocks.registry import register
from search_spaces.pickling import stable

# The gated unit squares its input. Unbounded, a few of them in a row turn an unusual image into
# sure detections everywhere, which training never sees: its BatchNorm takes each batch as it comes.
_REACH = 6.0


@stable
class DIMB(nn.Module):
    # Neither BatchNorm folds: padding follows the first, and the second feeds a shortcut.
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.halves = [channels // 2, channels - channels // 2]
        self.hidden = 2 * channels // 3
        self.mixer_norm = batch_norm(channels)
        self.fine = DynamicInceptionDWConv2d(self.halves[0], 3)
        self.coarse = DynamicInceptionDWConv2d(self.halves[1], 5)
        self.mix = Conv(channels, channels)
        self.mixer_scale = nn.Parameter(torch.full((channels,), 0.01))
        self.glu_norm = batch_norm(channels)
        self.glu_in = nn.Conv2d(channels, 2 * self.hidden, 1)
        self.glu_gate = Depthwise(self.hidden, 3, 3)
        self.glu_out = nn.Conv2d(self.hidden, channels, 1)
        self.glu_scale = nn.Parameter(torch.full((channels,), 0.01))

    def forward(self, x: Tensor) -> Tensor:
        x = x.clone()  # C3k2 hands over a slice, on which BatchNorm is several times slower.
        first, second = self.mixer_norm(x).split(self.halves, 1)
        mixed = self.mix(torch.cat([self.fine(first), self.coarse(second)], 1))
        x = x + per_channel(self.mixer_scale).to(x.dtype) * mixed
        z = self.glu_norm(x)
        gate, value = self.glu_in(functional.hardtanh(z, -_REACH, _REACH)).split(self.hidden, 1)
        gated = z + self.glu_out(functional.gelu(self.glu_gate(gate)) * value)
        return with_dense_gradient(x + per_channel(self.glu_scale).to(x.dtype) * gated)


@register("C3k2_DIMB", "stage")
class C3k2DIMB(C3k2):
    def __init__(self, c_in: int, c_out: int, *, c3k: bool = False, e: float = 0.5) -> None:
        super().__init__(c_in, c_out, 1, c3k, e)
        replace_bottlenecks(self, lambda bottleneck: DIMB(bottleneck.cv1.conv.in_channels))
