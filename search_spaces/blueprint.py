"""A design made concrete for some data, and the model YAML that is the only way to its model."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from search_spaces.bridge import KEY
from search_spaces.choices import checked
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.layout import layout
from search_spaces.yaml_file import read_mapping

if TYPE_CHECKING:
    from ultralytics.nn.tasks import DetectionModel

FORMAT = 1


@dataclass(frozen=True)
class Blueprint:
    design: Design
    classes: tuple[str, ...]
    shape: tuple[int, int]  # The input's height and width.

    def config(self) -> dict[str, Any]:
        """The content of the model YAML."""
        backbone, head = layout(self.design)
        ours = {"format": FORMAT, "input_size": list(self.shape), "choices": self.design.choices}
        classes = {"nc": len(self.classes), "names": list(self.classes)}
        return {KEY: ours, **classes, "backbone": backbone, "head": head}

    def build(self) -> DetectionModel:
        """The model, freshly initialised from torch's global generator."""
        from ultralytics.nn.tasks import DetectionModel
        from ultralytics.utils import DEFAULT_CFG

        model: Any = DetectionModel(self.config(), verbose=False)
        model.names = dict(enumerate(self.classes))
        model.args = DEFAULT_CFG  # The loss reads its gains here.
        built: DetectionModel = model
        return built

    def for_inference(self) -> Blueprint:
        return replace(self, design=self.design.changed({"aux_head": False}))

    def to_yaml(self) -> str:
        config = self.config()
        lines = [
            f"# steelnas design {self.design.id}. In Python: import search_spaces; YOLO(FILE)",
            "# To change it: python -m nas.export THIS_FILE --fix CHOICE=VALUE --out NEW.yaml",
            f"{KEY}:",
            f"  format: {FORMAT}",
            f"  input_size: {_flow(self.shape)} # height, width",
            "  choices:",
            *(f"    {name}: {_flow(value)}" for name, value in self.design.items),
            f"nc: {config['nc']}",
            f"names: {_flow(self.classes)}",
        ]
        for section, first in (("backbone", 0), ("head", len(config["backbone"]))):
            lines.append(f"{section}: # [from, repeats, module, arguments]")
            lines += [f"  - {_flow(row)} # {i}" for i, row in enumerate(config[section], first)]
        return "\n".join(lines) + "\n"

    @classmethod
    def read(cls, path: Path) -> Blueprint:
        """Rebuild from the file's own key. Its rows never reach a parser that can run code."""
        content = read_mapping(path)
        ours = content.get(KEY)
        if not isinstance(ours, dict) or not isinstance(ours.get("choices"), dict):
            raise UserError(
                f"{path}: no `{KEY}:` key with choices, so nas.export did not write it."
            )
        if str(ours.get("format")) != str(FORMAT):
            raise UserError(
                f"{path}: {KEY}.format is {ours.get('format')}, and this version reads {FORMAT}. "
                "Upgrade steelnas."
            )
        where = f"{path}: {KEY}.choices"
        design = Design.stored(ours["choices"], where)
        size, names = ours.get("input_size"), content.get("names")
        if not isinstance(size, list) or len(size) != 2:
            raise UserError(f"{path}: {KEY}.input_size: expected [height, width].")
        height, width = (int(checked("imgsz", side, f"{path}: {KEY}.input_size")) for side in size)
        if max(height, width) != design.imgsz:
            raise UserError(f"{where}.imgsz: it must be the longer side of input_size, {size}.")
        if not isinstance(names, list) or not names or len(names) != content.get("nc"):
            raise UserError(f"{path}: names: expected a list of as many classes as `nc` says.")
        if [content.get("backbone"), content.get("head")] != list(layout(design)):
            raise UserError(
                f"{path}: the rows under `backbone` and `head` differ from what {KEY}.choices "
                "describes. Undo the edit, and change the design with `nas.export --fix`."
            )
        return cls(design, tuple(map(str, names)), (height, width))


def _flow(value: object) -> str:
    """JSON is YAML on one line, once the characters that YAML forbids are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
