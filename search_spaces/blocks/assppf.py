"""SPPF with an asymmetric strip branch (ODF §2.4)."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import SPPF, Conv

from search_spaces.blocks.depthwise import Depthwise
from search_spaces.blocks.layers import copy_shared
from search_spaces.blocks.registry import register


@register("ASSPPF", "pooling")
class ASSPPF(nn.Module):
    def __init__(self, c_in: int, c_out: int) -> None:
        super().__init__()
        hidden = c_in // 2
        self.cv1 = Conv(c_in, hidden)
        self.pool = nn.MaxPool2d(5, 1, 2)
        down = Conv(hidden, hidden, (9, 1), g=hidden)
        down.conv = Depthwise(hidden, 9, 1, bias=False)
        self.strip = nn.Sequential(Depthwise(hidden, 1, 9, bias=False), down)
        self.cv2 = Conv(5 * hidden, c_out)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.cv1(x)]
        for _ in range(3):
            parts.append(self.pool(parts[-1]))
        y: Tensor = self.cv2(torch.cat([*parts, self.strip(parts[0])], 1))
        return y

    def start_from(self, stock: SPPF) -> None:
        """Give exactly the stock block's output: the strip's share starts at zero."""
        copy_shared(self, stock)
        theirs = stock.cv2.conv.weight
        self.cv2.conv.weight.zero_()[:, : theirs.shape[1]] = theirs
