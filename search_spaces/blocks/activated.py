"""A layer of ours followed by BatchNorm and SiLU, as Ultralytics' `Conv` is for a plain one."""

from torch import Tensor, nn
from torch.nn import functional

from search_spaces.blocks.norm import as_affine, batch_norm
from search_spaces.blocks.odconv import ODConv
from search_spaces.blocks.wtconv import WTConv
from search_spaces.pickling import stable


@stable
class Activated(nn.Module):
    # Not a subclass of `Conv`: stock fusing would take the layer for a plain convolution.
    def __init__(self, conv: ODConv | WTConv, channels: int) -> None:
        super().__init__()
        self.conv = conv
        self.bn: nn.Module = batch_norm(channels)

    def forward(self, x: Tensor) -> Tensor:
        return functional.silu(self.bn(self.conv(x)))

    def fold(self) -> None:
        self.conv.absorb(*as_affine(self.bn))
        self.bn = nn.Identity()
