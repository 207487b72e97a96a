"""YOLO11's detection head, with narrower towers or an auxiliary set (DIDW §3.4)."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from ultralytics.nn.modules import Conv, Detect, DWConv

from search_spaces.pickling import stable


@stable
class SearchDetect(Detect):
    """With `aux_weight` above 0, the second half of the inputs feeds the auxiliary towers."""

    def __init__(
        self, nc: int, channels: Sequence[int], tower_width: float = 1.0, aux_weight: float = 0.0
    ) -> None:
        levels = len(channels) // 2 if aux_weight else len(channels)
        main, aux = channels[:levels], channels[levels:]
        super().__init__(nc, ch=tuple(main))
        box_width = round(tower_width * max(main[0] // 4, 4 * self.reg_max))
        class_width = round(tower_width * max(main[0], min(nc, 100)))
        self.aux_weight = aux_weight
        self.cv2, self.cv3 = self._towers(main, box_width, class_width)
        self.aux_cv2, self.aux_cv3 = self._towers(aux, box_width, class_width)

    def _towers(
        self, channels: Sequence[int], box: int, classes: int
    ) -> tuple[nn.ModuleList, nn.ModuleList]:
        box_towers, class_towers = nn.ModuleList(), nn.ModuleList()
        for c_in in channels:
            distances = nn.Conv2d(box, 4 * self.reg_max, 1)
            box_towers.append(nn.Sequential(Conv(c_in, box, 3), Conv(box, box, 3), distances))
            separable = [nn.Sequential(DWConv(c, c, 3), Conv(c, classes)) for c in (c_in, classes)]
            class_towers.append(nn.Sequential(*separable, nn.Conv2d(classes, self.nc, 1)))
        return box_towers, class_towers

    def forward(self, x: list[Tensor]) -> Any:
        output: Any = super().forward(x[: self.nl])
        if self.training and self.aux_cv2:
            output["aux"] = self.forward_head(x[self.nl :], self.aux_cv2, self.aux_cv3)
        return output

    def bias_init(self) -> None:
        super().bias_init()  # type: ignore[no-untyped-call]
        self.copy_biases_to_aux()

    def copy_biases_to_aux(self) -> None:
        towers: list[Any] = [(self.cv2, self.aux_cv2), (self.cv3, self.aux_cv3)]
        for main_towers, aux_towers in towers:
            for main, aux in zip(main_towers, aux_towers, strict=False):
                aux[-1].bias.data.copy_(main[-1].bias.data)

    def drop_aux(self) -> None:
        self.aux_cv2, self.aux_cv3 = nn.ModuleList(), nn.ModuleList()

    def fuse(self) -> None:
        super().fuse()
        self.drop_aux()
