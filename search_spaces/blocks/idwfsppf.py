"""Pooling with a global branch and inception depthwise convolutions (DIDW §3.3)."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import SPPF, Conv

from search_spaces.blocks.depthwise import Depthwise
from search_spaces.blocks.layers import copy_shared, global_average, per_channel
from search_spaces.blocks.registry import register
from search_spaces.pickling import stable


@stable
class InceptionDepthwise(nn.Module):
    """InceptionNeXt's mixer: three eighths of the channels get a kernel, and the rest pass."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        group = channels // 8
        self.groups = [group, group, group, channels - 3 * group]
        self.square = Depthwise(group, 3, 3)
        self.across = Depthwise(group, 1, 11)
        self.down = Depthwise(group, 11, 1)

    def forward(self, x: Tensor) -> Tensor:
        square, across, down, rest = torch.split(x, self.groups, 1)
        return torch.cat([self.square(square), self.across(across), self.down(down), rest], 1)


@register("IDWFSPPF", "pooling")
class IDWFSPPF(nn.Module):
    def __init__(self, c_in: int, c_out: int) -> None:
        super().__init__()
        hidden = c_in // 2
        self.mix1 = InceptionDepthwise(c_in)
        self.cv1 = Conv(c_in, hidden, act=nn.ReLU())
        self.average = nn.Linear(hidden, hidden)
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.mix2 = InceptionDepthwise(4 * hidden)
        self.cv2 = Conv(4 * hidden, c_out, act=nn.ReLU())

    def forward(self, x: Tensor) -> Tensor:
        x = self.cv1(self.mix1(x))
        average = per_channel(self.average(global_average(x))).expand_as(x)
        average = average.contiguous(memory_format=torch.channels_last)  # Or the join would not be.
        pooled = self.pool(x)
        y: Tensor = self.cv2(self.mix2(torch.cat([x, average, pooled, self.pool(pooled)], 1)))
        return y

    def start_from(self, stock: SPPF) -> None:
        """The mixers pass all, the global branch is mute, and one pool stands in for two."""
        copy_shared(self, stock)
        for mixer in (*self.mix1.children(), *self.mix2.children()):
            assert isinstance(mixer, Depthwise) and mixer.bias is not None
            nn.init.dirac_(mixer.weight, mixer.groups)
            nn.init.zeros_(mixer.bias)
        x, once, twice, thrice = stock.cv2.conv.weight.chunk(4, 1)
        self.cv2.conv.weight.copy_(torch.cat([x, 0 * x, once, twice + thrice], 1))
