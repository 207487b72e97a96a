"""Pooling with a global branch and inception depthwise convolutions (DIDW §3.3)."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

from search_spaces.blocks.depthwise import Depthwise
from search_spaces.blocks.layers import global_average, per_channel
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
        pooled = self.pool(x)
        y: Tensor = self.cv2(self.mix2(torch.cat([x, average, pooled, self.pool(pooled)], 1)))
        return y
