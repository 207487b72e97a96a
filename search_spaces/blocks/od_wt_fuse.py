"""A dynamic and a wavelet branch, fused by a gate (ODF §2.3)."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Bottleneck, C3k2, Conv

from search_spaces.blocks.activated import Activated
from search_spaces.blocks.layers import global_average, open_gate, per_channel
from search_spaces.blocks.norm import as_affine
from search_spaces.blocks.odconv import ODConv
from search_spaces.blocks.registry import register
from search_spaces.blocks.wtconv import WTConv


@register("OD_WT_Fuse", "stage")
class ODWTFuse(nn.Module):
    def __init__(
        self,
        c_in: int,
        c_out: int,
        *,
        odconv_kernels: int = 4,
        wavelet: str = "haar",
        wavelet_levels: int = 1,
    ) -> None:
        super().__init__()
        hidden = max(c_out // 16, 8)
        self.cv1 = Conv(c_in, c_out)
        self.od = Activated(ODConv(c_out, c_out, kernels=odconv_kernels, depthwise=True), c_out)
        self.wt = Activated(WTConv(c_out, levels=wavelet_levels, wavelet=wavelet), c_out)
        self.gate = nn.Sequential(nn.Linear(c_out, hidden), nn.ReLU(), nn.Linear(hidden, 2))
        self.alpha_logit = nn.Parameter(torch.zeros(1))
        self.beta = nn.Parameter(torch.ones(1))
        self.excite = nn.Sequential(nn.Linear(c_out, hidden), nn.ReLU(), nn.Linear(hidden, c_out))

    def forward(self, x: Tensor) -> Tensor:
        x = self.cv1(x)
        od, wt = self.od(x), self.wt(x)
        means = [global_average(each) for each in (od, wt, x)]
        gate = self.gate(means[0] + means[1]).softmax(1)
        alpha = self.alpha_logit.sigmoid()
        shares = [*((1 - alpha) * gate + alpha / 2).chunk(2, 1), self.beta]
        # The excitation needs only the mixture's mean, so one pass mixes and excites the maps.
        mean = shares[0] * means[0] + shares[1] * means[1] + shares[2] * means[2]
        excitation = self.excite(mean).sigmoid()
        weights = [per_channel(share * excitation).to(x.dtype) for share in shares]
        y: Tensor = (weights[0] * od).addcmul(weights[1], wt).addcmul(weights[2], x)
        return y

    def start_from(self, stock: C3k2) -> None:
        """The projection takes the stock block's linear part, and both branches start faint."""
        first = stock.cv1.conv.weight.flatten(1) * as_affine(stock.cv1.bn)[0][:, None]
        kept, passed, deep = stock.cv2.conv.weight.flatten(1).chunk(3, 1)
        if isinstance(stock.m[0], Bottleneck):  # It adds to its input, which so arrives twice.
            passed = passed + deep
        linear = torch.cat([kept, passed], 1) @ first / 2  # SiLU's mean slope.
        self.cv1.conv.weight.copy_(per_channel(linear))
        self.cv1.bn.load_state_dict(stock.cv2.bn.state_dict())
        for branch in (self.od, self.wt):
            assert isinstance(branch.bn, nn.BatchNorm2d)
            branch.bn.weight.fill_(0.1)
        self.beta.fill_(1 / open_gate(self.excite[-1]))  # type: ignore[arg-type]
