"""Write a dataset as a clean YOLO folder, for stock Ultralytics."""

import re
import shutil
import tempfile
from pathlib import Path, PurePosixPath

from PIL import Image
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from search_spaces.errors import UserError
from trials.data.dataset import SPLITS, Box, Dataset, LabelledImage
from trials.data.names import folded
from trials.data.pixels import decode
from trials.files import PARTIAL_PREFIX

_COPIED_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp")
_LONGEST_STEM = 100


def write_yolo(dataset: Dataset, folder: Path) -> Path:
    """Fill a new or empty folder, wholly or not at all, and return its `data.yaml`."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder}: already exists and is not an empty folder. Name a new one.")
        existed = folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder) as scratch:
                _write(dataset, Path(scratch))
                for name in ("images", "labels", "data.yaml"):
                    Path(scratch, name).rename(folder / name)
        finally:
            if not existed and not any(folder.iterdir()):
                folder.rmdir()
    except OSError as error:
        raise UserError(f"{folder}: cannot be written: {error.strerror}.") from None
    return folder / "data.yaml"


def _write(dataset: Dataset, folder: Path) -> None:
    taken: set[str] = set()
    # Repeats are kept, in a folder that data.yaml does not name.
    for image, part in [
        *((image, image.split) for image in dataset.images),
        *((image, "repeats") for image in dataset.unscored),
    ]:
        stem = _free_stem(image, taken)
        images, labels = folder / "images" / part, folder / "labels" / part
        images.mkdir(parents=True, exist_ok=True)
        labels.mkdir(parents=True, exist_ok=True)
        _write_image(image.path, images, stem)
        (labels / f"{stem}.txt").write_text("".join(map(_line, image.boxes)), encoding="utf-8")
    settings: dict[str, object] = {s: f"images/{s}" for s in SPLITS if dataset.part(s)}
    # Quoted, or Ultralytics would read a class named "no" or "010" as another value.
    settings["names"] = dict(enumerate(map(DoubleQuotedScalarString, dataset.classes)))
    YAML().dump(settings, folder / "data.yaml")


def _free_stem(image: LabelledImage, taken: set[str]) -> str:
    """The image's own name, made legal on Windows, and numbered if another has it."""
    own = re.sub(r'[<>:"\\|?*\x00-\x1f]', "_", PurePosixPath(image.name).stem)[:_LONGEST_STEM]
    stem = own
    while folded(stem) in taken:
        stem = f"{stem}-{len(taken)}"
    taken.add(folded(stem))
    return stem


def _write_image(source: Path, folder: Path, stem: str) -> None:
    pixels, orientation, deep = decode(source)
    suffix = source.suffix.lower()
    if suffix in _COPIED_SUFFIXES and orientation == 1 and not deep:
        shutil.copyfile(source, folder / f"{stem}{suffix}")
    else:
        # Upright, 8-bit and lossless, so that every tool sees what ours does.
        Image.fromarray(pixels[..., ::-1]).save(folder / f"{stem}.png", compress_level=1)


def _line(box: Box) -> str:
    centre = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    values = (*centre, box.right - box.left, box.bottom - box.top)
    return f"{box.label} {' '.join(f'{value:.8f}' for value in values)}\n"
