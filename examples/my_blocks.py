"""A block of one's own: C3k2, followed by efficient channel attention (Wang et al. 2020).

python -m nas.search --plugin examples/my_blocks.py --space examples/attention.yaml --grid
"""

from torch import Tensor, nn
from ultralytics.nn.modules import C3k2

from search_spaces.blocks import register


@register("C3k2_ECA", "stage")
class C3k2WithAttention(C3k2):
    # `c3k` and `e` are optional. A block that names them gets the values of the C3k2 it replaces.
    def __init__(self, c_in: int, c_out: int, *, c3k: bool = False, e: float = 0.5) -> None:
        super().__init__(c_in, c_out, 1, c3k, e)
        self.neighbours = nn.Conv1d(1, 1, 5, padding=2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        y = super().forward(x)
        weights = self.neighbours(y.mean((2, 3))[:, None]).sigmoid()
        return y * weights[:, 0, :, None, None]
