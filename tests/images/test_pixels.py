"""The kernels that move pixels, against Pillow and pypng."""

from io import BytesIO

import numpy as np
import png
import pytest
from PIL import Image

from mscfast import load_image
from mscfast.images.png import png_file
from mscfast.images.prepare import resize
from mscfast.images.saving import save_picture


def picture(height, width, levels=256):
    return np.random.default_rng(width).integers(levels, size=(height, width, 3), dtype=np.uint8)


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (9, 1), (23, 67)], ids=str)
@pytest.mark.parametrize("levels", [3, 256])  # few levels make ties between the neighbours
def test_two_readers_get_the_pixels_of_our_png(isa, shape, levels):
    rgb = picture(*shape, levels)
    assert np.array_equal(load_image(BytesIO(png_file(rgb))), rgb)
    assert np.array_equal([*png.Reader(bytes=png_file(rgb)).read()[2]], rgb.reshape(len(rgb), -1))
    assert np.array_equal(resize(rgb, size=(40, 5)), Image.fromarray(rgb).resize((40, 5), Image.LANCZOS))


@pytest.mark.parametrize("levels", [1, 256])
def test_a_png_of_several_strips(levels):
    rgb = picture(900, 1001, levels)
    assert np.array_equal(Image.open(BytesIO(png_file(rgb))), rgb)


def test_a_png_with_the_same_pixels_counts_as_written_however_it_is_packed(tmp_path):
    Image.fromarray(picture(20, 30)).save(tmp_path / "a.png")
    before = (tmp_path / "a.png").read_bytes()
    save_picture(picture(20, 30), tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes() == before
