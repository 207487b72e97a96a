"""Write small datasets in each format, as their tools do, and read them back."""

import json
from dataclasses import dataclass
from pathlib import PurePosixPath
from xml.sax.saxutils import escape

import cv2
import numpy as np
import pytest
from PIL import Image

from search_spaces.errors import UserError
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset

CLASSES = ["crack", "oil spot", "écaille & <rust>"]


@dataclass
class Picture:
    name: str  # Without an extension; it may have folders.
    pixels: np.ndarray
    boxes: list  # Of (class name, left, top, right, bottom), in pixels.

    @property
    def size(self):
        return self.pixels.shape[1], self.pixels.shape[0]


class Folder:
    """A dataset's folder. Each format's method writes pictures into it and returns the folder."""

    def __init__(self, root):
        self.root = root
        self.random = np.random.default_rng(0)

    def surface(self, width=64, height=64):
        noise = self.random.normal(0, 90, (height, width))
        return (128 + cv2.GaussianBlur(noise, (0, 0), 1)).clip(0, 255).astype(np.uint8)

    def picture(self, name, *boxes, pixels=None):
        boxes = list(boxes) or [("crack", 8, 16, 32, 48)]
        return Picture(name, self.surface() if pixels is None else pixels, boxes)

    def pictures(self, count, prefix="p"):
        """Unrelated pictures of random sizes. Every seventh is defect-free."""
        pictures = []
        for index in range(count):
            width, height = self.random.integers(40, 90, 2).tolist()
            boxes = []
            for position in range(index % 7 and self.random.integers(1, 4)):
                left, right = sorted(self.random.choice(width + 1, 2, replace=False).tolist())
                top, bottom = sorted(self.random.choice(height + 1, 2, replace=False).tolist())
                boxes.append((CLASSES[(index + position) % 3], left, top, right, bottom))
            pictures.append(Picture(f"{prefix}{index:03}", self.surface(width, height), boxes))
        return pictures

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(path)
        else:
            text = json.dumps(content, indent=1) if isinstance(content, dict) else content
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def yolo(self, pictures, images="images", labels="labels", settings="", polygons=False):
        self.write("data.yaml", f"names: {json.dumps(CLASSES)}\n{settings}")
        for picture in pictures:
            self.write(f"{images}/{picture.name}.png", picture.pixels)
            lines = []
            for name, *corners in picture.boxes:
                x1, y1, x2, y2 = np.divide(corners, picture.size * 2)
                box = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
                values = (x1, y1, x2, (y1 + y2) / 2, x1, y2) if polygons else box
                lines.append(f"{CLASSES.index(name)} {' '.join(f'{v:.6f}' for v in values)}\n")
            self.write(f"{labels}/{picture.name}.txt", "".join(lines))
        return self

    def polygons(self, pictures):
        return self.yolo(pictures, polygons=True)

    def voc(self, pictures, images="images", labels="Annotations"):
        for picture in pictures:
            self.write(f"{images}/{picture.name}.png", picture.pixels)
            objects = "".join(
                "<object><name>{}</name>\n<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax>"
                "<ymax>{}</ymax></bndbox></object>\n".format(escape(name), *corners)
                for name, *corners in picture.boxes
            )
            size = "<size><width>{}</width><height>{}</height></size>".format(*picture.size)
            head = f"<filename>{PurePosixPath(picture.name).name}.png</filename>"
            xml = f"<annotation>{head}\n{size}\n{objects}</annotation>\n"
            self.write(f"{labels}/{picture.name}.xml", xml)
        return self

    def coco(self, pictures, images="images", file="annotations/instances.json"):
        ids = dict(zip(CLASSES, (3, 10, 27), strict=True))
        categories = [{"id": id, "name": name} for name, id in {**ids, "unused": 0}.items()]
        document = {"images": [], "annotations": [], "categories": categories[::-1]}
        for index, picture in enumerate(pictures):
            name, (width, height) = f"{picture.name}.png", picture.size
            self.write(f"{images}/{name}", picture.pixels)
            image = {"id": 5 * index, "file_name": name, "width": width, "height": height}
            document["images"].append(image)
            document["annotations"] += [
                {"image_id": 5 * index, "category_id": ids[label], "bbox": [x, y, x2 - x, y2 - y]}
                for label, x, y, x2, y2 in picture.boxes
            ]
        self.write(file, document)
        return self

    def labelme(self, pictures, images="images", labels="label"):
        for picture in pictures:
            self.write(f"{images}/{picture.name}.png", picture.pixels)
            shapes = [
                {"label": name, "shape_type": "rectangle", "points": [[x2, y], [x, y2]]}
                for name, x, y, x2, y2 in picture.boxes
            ]
            path = f"..\\elsewhere\\{PurePosixPath(picture.name).name}.png"
            size = dict(zip(("imageWidth", "imageHeight"), picture.size, strict=True))
            self.write(
                f"{labels}/{picture.name}.json", {"shapes": shapes, "imagePath": path, **size}
            )
        return self

    def load(self, inside="", **options):
        return load_dataset(DataOptions(self.root / inside, **options))

    def refusal(self, inside="", **options):
        with pytest.raises(UserError) as caught:
            self.load(inside, **options)
        return str(caught.value).replace("\\", "/")

    def boxes(self, inside="", **options):
        """What was read, by the pictures' names and in their terms."""
        dataset = self.load(inside, **options)
        return {
            image.name.removeprefix("images/").rpartition(".")[0]: [
                (
                    dataset.classes[box.label],
                    *np.multiply(box[1:], (image.width, image.height) * 2).round(2).tolist(),
                )
                for box in image.boxes
            ]
            for image in dataset.images + dataset.unscored
        }

    def splits(self, inside="", **options):
        return {image.path.stem: image.split for image in self.load(inside, **options).images}

    def findings(self, **options):
        return {finding.kind: finding for finding in self.load(**options).findings}


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "données du jour")


@pytest.fixture
def other_folder(tmp_path):
    return Folder(tmp_path / "other")


@pytest.fixture(params=["yolo", "polygons", "voc", "coco", "labelme"])
def write(request, folder):
    """Writes pictures into `folder`, in each format in turn."""
    return getattr(folder, request.param)
