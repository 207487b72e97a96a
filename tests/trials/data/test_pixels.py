import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from search_spaces.errors import UserError
from trials.data.pixels import read_pixels


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_grey_deep_and_transparent_images_read_the_same(folder, suffix):
    grey = folder.surface(30, 20)
    versions = [grey, grey.astype(np.uint16) * 257, np.dstack([grey] * 3 + [grey * 0 + 255])]
    for pixels in versions:
        path = folder.write(f"é{suffix}", pixels)
        assert np.array_equal(read_pixels(path, grey=True), grey)
        assert np.array_equal(read_pixels(path, grey=False), np.dstack([grey] * 3))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_come_upright_and_in_rgb_order(folder, tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    colours = np.dstack([folder.surface(30, 20) // divisor for divisor in (1, 2, 4)])
    Image.fromarray(colours).save(tmp_path / "a.jpg", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg")), int)
    assert np.abs(read_pixels(tmp_path / "a.jpg", grey=False) - expected).max() <= 2


@pytest.mark.parametrize("kept", [0, 0.05, 0.6])
def test_a_photograph_that_was_cut_short_is_not_read(folder, kept):
    content = folder.write("a.jpg", folder.surface(200, 200)).read_bytes()
    with pytest.raises(UserError, match="damaged"):
        read_pixels(folder.write("a.jpg", content[: int(len(content) * kept)]), grey=True)


def test_a_huge_image_is_refused_from_its_header(folder):
    content = folder.yolo([folder.picture("a")]).root.joinpath("images/a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + content[24:29]
    folder.write(
        "images/a.png", content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    assert "a.png: more than the limit of 80,000,000 pixels" in folder.refusal()


def test_twelve_bit_values_in_a_sixteen_bit_file_are_pointed_out(folder):
    folder.yolo([folder.picture("a", pixels=folder.surface().astype(np.uint16) * 16)])
    assert folder.findings()["dim_image"].examples == ("images/a.png",)


def test_one_coloured_image_makes_the_dataset_coloured(folder):
    assert folder.yolo(folder.pictures(3)).load().grey
    folder.write("images/rust.png", np.full((40, 40, 3), (140, 120, 110), np.uint8))
    assert not folder.load().grey


def test_a_turned_avif_is_refused_as_opencv_leaves_it_on_its_side(folder, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(folder.surface(30, 20)).save(tmp_path / "a.avif", exif=exif)
    with pytest.raises(UserError, match="upright"):
        read_pixels(tmp_path / "a.avif", grey=True)
