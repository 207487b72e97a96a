"""C3k2 with dynamic convolutions in its bottlenecks (ODF §2.2)."""

from ultralytics.nn.modules import Bottleneck, C3k2

from search_spaces.blocks.activated import Activated
from search_spaces.blocks.layers import copy_shared, replace_bottlenecks
from search_spaces.blocks.odconv import ODConv
from search_spaces.blocks.registry import register


@register("C3k2_ODConv", "stage")
class C3k2ODConv(C3k2):
    def __init__(
        self, c_in: int, c_out: int, *, c3k: bool = False, e: float = 0.5, odconv_kernels: int = 4
    ) -> None:
        super().__init__(c_in, c_out, 1, c3k, e)

        def make_dynamic(bottleneck: Bottleneck) -> Bottleneck:
            for name in ("cv1", "cv2"):
                plain = getattr(bottleneck, name).conv
                dynamic = ODConv(plain.in_channels, plain.out_channels, kernels=odconv_kernels)
                bottleneck.set_submodule(name, Activated(dynamic, plain.out_channels))
            return bottleneck

        replace_bottlenecks(self, make_dynamic)

    def start_from(self, stock: C3k2) -> None:
        """Give exactly the stock block's output."""
        copy_shared(self, stock)
        for name, module in self.named_modules():
            if isinstance(module, ODConv):
                module.start_from(stock.get_submodule(name))  # type: ignore[arg-type]
