"""A square and two strip kernels, weighed per image and channel (DIDW eq. 2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from search_spaces.blocks.depthwise import Depthwise
from search_spaces.blocks.layers import global_average, per_channel, with_dense_gradient
from search_spaces.blocks.norm import as_affine, batch_norm, fold_affine
from search_spaces.pickling import stable


@stable
class DynamicInceptionDWConv2d(nn.Module):
    def __init__(self, channels: int, k: int = 3) -> None:
        super().__init__()
        strip = 3 * k + 2
        self.square = Depthwise(channels, k, k)
        self.across = Depthwise(channels, 1, strip)
        self.down = Depthwise(channels, strip, 1)
        self.gate = nn.Linear(channels, 3 * channels)
        self.bn: nn.Module = batch_norm(channels)

    def forward(self, x: Tensor) -> Tensor:
        logits = self.gate(global_average(x)).view(-1, 3, self.gate.in_features)
        square, across, down = per_channel(logits.softmax(1).to(logits.dtype)).unbind(1)
        x = x.contiguous(memory_format=torch.channels_last)  # Once, and not in each branch.
        y = (square * self.square(x)).addcmul(across, self.across(x)).addcmul(down, self.down(x))
        return with_dense_gradient(functional.silu(self.bn(y)))

    def fold(self) -> None:
        # The weights sum to one, so every branch can carry the whole shift.
        scale, shift = as_affine(self.bn)
        for branch in (self.square, self.across, self.down):
            fold_affine(branch, scale, shift)
        self.bn = nn.Identity()
