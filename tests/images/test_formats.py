"""Every picture of the formats folder decodes to the pixels that another decoder, or its twin, gives."""

import numpy as np
import png
import pytest
import tifffile
from PIL import Image

from mscfast import load_image
from mscfast.images import as_picture


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b)


def png_over_white(path):
    width, height, rows, info = png.Reader(bytes=path.read_bytes()).read()
    samples = np.array([list(row) for row in rows]).reshape(height, width, -1)
    if "palette" in info and not info["greyscale"] and info["planes"] == 1:
        palette = np.array([(*entry, 255)[:4] for entry in info["palette"]]) / 255
        colour, alpha = np.split(palette[samples[..., 0]], [3], axis=-1)
    else:
        scaled = samples / (2 ** info["bitdepth"] - 1)
        colour, alpha = (scaled[..., :-1], scaled[..., -1:]) if info["alpha"] else (scaled, 1)
        if "transparent" in info:
            alpha = (samples != info["transparent"]).any(axis=-1, keepdims=True)
    return np.broadcast_to(255 * (colour * alpha + 1 - alpha), (height, width, 3)), info["bitdepth"]


def test_the_png_suite_equals_pypng(data):
    paths = sorted((data / "formats/pngsuite").glob("*.png"))
    assert len(paths) == 161
    for path in paths:
        expected, depth = png_over_white(path)
        assert distance(load_image(path), expected).max() <= (2 if depth == 16 else 0.5), path.name


@pytest.mark.parametrize("kind", ["Landscape", "Portrait"])
def test_every_orientation_comes_out_upright(data, kind):
    upright = np.asarray(Image.open(data / f"formats/exif/{kind}_1.jpg"))[::4, ::4]
    for number in range(9):
        picture = as_picture(data / f"formats/exif/{kind}_{number}.jpg")
        assert np.median(distance(picture.rgb[::4, ::4], upright)) <= 3  # each has its own number drawn on
        assert ("orientation applied" in picture.notes) == (number > 1)


@pytest.mark.parametrize("name", ["16bit.MM.cropped.tif", "16bit.cropped.tif", "16bit.deflate.tif"])
def test_deep_grey_tiffs_equal_tifffile(data, name):
    path = data / "formats/pillow" / name
    assert distance(load_image(path)[..., 1], tifffile.imread(path) / 257).max() <= 1


def test_a_deep_pgm_equals_its_bytes(data):
    path = data / "formats/pillow/hopper_16bit.pgm"
    samples = np.frombuffer(path.read_bytes()[-2 * 128 * 128 :], ">u2").reshape(128, 128)
    assert distance(load_image(path)[..., 0], samples / 257).max() <= 1


@pytest.mark.parametrize(
    ("name", "twin", "mean_error"),
    [
        ("hopper.png", "hopper.png", 0.001),
        ("tiff_16bit_RGB_target.png", "tiff_16bit_RGB_target.png", 0.001),
        ("tiff_16bit_RGB.tiff", "tiff_16bit_RGB_target.png", 0.001),
        ("hopper.bmp", "hopper.png", 0.001),
        ("hopper.Lab.tif", "hopper.png", 4),
        ("hopper.webp", "hopper.png", 5),
        ("hopper.gif", "hopper.png", 8),
    ],
)
def test_other_formats_look_like_their_png(data, name, twin, mean_error):
    folder = data / "formats/pillow"
    assert distance(load_image(folder / name), png_over_white(folder / twin)[0]).mean() < mean_error


@pytest.mark.parametrize("name", ["pil_sample_cmyk.jpg", "tiff_strip_cmyk_jpeg.tif", "pil_sample_rgb.jpg"])
def test_cmyk_looks_like_its_rgb_twin(data, name):
    twin = np.asarray(Image.open(data / "formats/pillow/pil_sample_rgb.jpg"))
    assert distance(load_image(data / "formats/pillow" / name), twin).mean() < 20


def test_srgb_profiles_change_no_pixel(data):
    tagged = [path for path in (data / "photos").iterdir() if Image.open(path).info.get("icc_profile")]
    assert len(tagged) == 6
    for path in tagged:
        assert np.array_equal(load_image(path), np.asarray(Image.open(path)))
