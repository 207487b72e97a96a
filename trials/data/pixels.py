"""Decode images as OpenCV does, since that is what a deployed model is given."""

import struct
import warnings
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from search_spaces.errors import UserError
from trials.data.limits import MAX_PIXELS

_JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".jp2")
IMAGE_SUFFIXES = (
    *_JPEG_SUFFIXES,
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".pgm",
    ".ppm",
)
_FILE_TYPES = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM")

# Cameras often write EXIF blocks that Pillow complains of, to no effect on the pixels.
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")


class UnreadableImageError(UserError):
    """The file is damaged, or is no image."""


class Decoded(NamedTuple):
    pixels: NDArray[np.uint8]  # Upright, (H, W, 3), BGR.
    orientation: int  # The EXIF tag that was applied; 1 for none.
    deep: bool  # The file has 16-bit grey values.


def decode(path: Path) -> Decoded:
    """Decode one image, after checking from its header that it is within the limit."""
    too_large = f"{path}: more than the limit of {MAX_PIXELS:,} pixels. Cut it into tiles."
    unreadable = f"{path}: damaged, or not an image that OpenCV reads."
    try:
        with path.open("rb") as file, _header(file) as header:
            if header.width * header.height > MAX_PIXELS:
                raise UserError(too_large)
            # The base method reads the header alone; PNG's own would decode the image.
            orientation = Image.Image.getexif(header).get(ExifTags.Base.Orientation, 1)
            if header.format == "AVIF" and orientation != 1:
                raise UserError(f"{path}: OpenCV does not turn AVIF upright. Save it as PNG.")
            deep = header.mode.startswith("I")
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except Image.DecompressionBombError:
        raise UserError(too_large) from None
    except PermissionError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    except OSError, ValueError, SyntaxError, LookupError, TypeError, struct.error, cv2.error:
        raise UnreadableImageError(unreadable) from None
    if pixels is None:
        raise UnreadableImageError(unreadable)
    return Decoded(cast(NDArray[np.uint8], pixels), orientation, deep)


def _header(file: BinaryIO) -> Image.Image:
    # Not `Image.open`: Ultralytics patches it to install a package when a file is no image.
    Image.init()
    start = file.read(16)
    file.seek(0)
    for name in _FILE_TYPES:
        factory, accepts = Image.OPEN.get(name, (None, None))
        if factory and accepts and accepts(start) is True:
            return factory(file, "")
    raise ValueError("unknown file type")


def read_pixels(path: Path, grey: bool) -> NDArray[np.uint8]:
    """The upright image: (H, W) if `grey`, else (H, W, 3) in RGB order.

    As with `cv2.imread`, 16-bit values keep their high byte and alpha is dropped.
    """
    conversion = cv2.COLOR_BGR2GRAY if grey else cv2.COLOR_BGR2RGB
    return cast(NDArray[np.uint8], cv2.cvtColor(decode(path).pixels, conversion))
