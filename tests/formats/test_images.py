import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from rgbz.errors import UserError
from rgbz.formats.images import find_images, image_size, read_rgb, write_image
from tests.formats.miniature import photo, save

COLOURS = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_shown_as_pillow_shows_it(tmp_path, suffix, orientation):
    path = photo(tmp_path / f"a{suffix}", (16, 24), orientation)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    assert np.array_equal(read_rgb(path), shown)
    assert image_size(path) == shown.shape[:2]


def test_stored_pixels_can_be_had_unturned(tmp_path):
    path = photo(tmp_path / "a.jpg", (16, 24), orientation=6)
    assert np.array_equal(read_rgb(path, upright=False), np.asarray(Image.open(path)))


def test_grey_images_of_any_depth_give_the_same_colours(tmp_path):
    grey = COLOURS[..., 0]
    for name, values in {
        "8.png": grey,
        "16.png": grey.astype(np.uint16) * 257,
        "float.tif": grey.astype(np.float32) / 255,
    }.items():
        assert np.array_equal(read_rgb(save(tmp_path / name, values)), np.dstack([grey] * 3))


def test_sixteen_bit_colour_is_scaled(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), COLOURS[..., ::-1].astype(np.uint16) * 257)
    assert np.array_equal(read_rgb(tmp_path / "a.png"), COLOURS)


def test_alpha_leaves_the_colours_alone(tmp_path):
    path = save(tmp_path / "a.png", np.dstack([COLOURS, COLOURS[..., 1]]))
    assert np.array_equal(read_rgb(path), COLOURS)


def test_cmyk_and_palette_images_give_their_colours(tmp_path):
    red = Image.new("RGB", (16, 16), (200, 30, 30))
    red.convert("CMYK").save(tmp_path / "a.jpg", quality=100)
    red.quantize().save(tmp_path / "a.png", transparency=b"\x80")
    for name in ("a.jpg", "a.png"):
        assert np.abs(read_rgb(tmp_path / name).astype(int) - (200, 30, 30)).max() <= 2


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_file_cut_short_is_refused_without_being_asked_for_pixels(tmp_path, suffix):
    path = photo(tmp_path / f"a{suffix}", (200, 200))
    save(path, path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=f"a{suffix} cannot be read"):
        image_size(path)


def test_data_after_the_end_of_a_jpeg_is_allowed(tmp_path):
    path = photo(tmp_path / "a.jpg")
    assert image_size(save(path, path.read_bytes() + b"a phone's motion clip")) == (48, 64)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    data = photo(tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + data[24:29]
    save(tmp_path / "a.png", data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(UserError, match="over the limit of 250,000,000 pixels"):
        read_rgb(tmp_path / "a.png")


def test_written_png_reads_back_exactly(tmp_path):
    write_image(tmp_path / "new" / "é.png", COLOURS)
    assert np.array_equal(read_rgb(tmp_path / "new" / "é.png"), COLOURS)


def test_find_images_skips_litter_and_maps_and_survives_a_circular_link(tmp_path):
    wanted = ["A.JPG", "b.png", "face_mask.png", "sub/c.jpeg"]
    litter = ["._b.png", "__MACOSX/b.png", ".thumbnails/b.png", "Thumbs.db", "notes.txt"]
    for name in [*wanted, *litter, "b_depth.png", "depth/b.png", "masks/b.png"]:
        save(tmp_path / name, b"")
    (tmp_path / "sub" / "back").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / name for name in wanted]
