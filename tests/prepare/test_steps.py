import hashlib
import io
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from skimage import color
from sklearn.datasets import load_sample_image

from mscfast import InputError, load_image
from mscfast.images.prepare import center_crop, pad_to_square, resize, rotate_hue, trim_borders
from tests.uglifier.pictures import awkward_arrays, scene, worst

# Width, height and the start of the pixels' SHA-256, as the Aesthetics Toolbox v1.0.2 gives them for a
# landscape and a portrait picture.
TOOLBOX = [
    (partial(resize, longer_side=50), (50, 35, "f9b7074b285d"), (29, 50, "89d5dc5ed461")),
    (partial(resize, shorter_side=50), (71, 50, "23eb4513a042"), (50, 83, "c97a385bce77")),
    (partial(resize, width=50), (50, 35, "f9b7074b285d"), (50, 83, "c97a385bce77")),
    (partial(resize, height=50), (71, 50, "23eb4513a042"), (29, 50, "89d5dc5ed461")),
    (partial(resize, size=(50, 21)), (50, 21, "0c6092d049a3"), (50, 21, "86b3f62348e9")),
    (partial(resize, pixels=2000), (53, 38, "ef423e21b081"), (35, 58, "98f008e45bb0")),
    (partial(resize, display=(96, 80)), (96, 67, "c012244bc9ad"), (47, 80, "40f78cf28867")),
    (partial(resize, width_plus_height=77), (45, 31, "71cf1e1d8eaf"), (28, 48, "53d6f92a536c")),
    (center_crop, (45, 45, "9a10baecbee6"), (40, 40, "d808156f6cb9")),
    (partial(center_crop, power_of_two=True), (32, 32, "bfc2a91e30d9"), (32, 32, "9881c292d6cc")),
    (partial(pad_to_square, longer_side=50), (50, 50, "7c2ed6ff6049"), (50, 50, "756ce417149f")),
]


@pytest.mark.parametrize(("step", "landscape", "portrait"), TOOLBOX)
def test_sizes_and_pixels_are_the_toolboxs(step, landscape, portrait):
    for picture, expected in ((scene(45, 64), landscape), (scene(67, 40), portrait)):
        result = step(picture)
        assert (*result.shape[1::-1], hashlib.sha256(result.tobytes()).hexdigest()[:12]) == expected


@given(*[st.integers(1, 90)] * 4)
def test_resizing_is_pillows(height, width, new_height, new_width):
    expected = Image.fromarray(scene(height, width)).resize((new_width, new_height), Image.Resampling.LANCZOS)
    assert worst(resize(scene(height, width), size=expected.size), np.asarray(expected)) == 0


def test_the_side_asked_for_is_exact():
    assert int(49 * (64 / 49)) == 63
    assert resize(scene(49, 49), longer_side=64).shape == (64, 64, 3)
    assert resize(scene(1, 300), width=10).shape == (1, 10, 3)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({}, "one way"),
        ({"width": 5, "height": 5}, "width, height"),
        ({"longer": 5}, "longer_side"),
        ({"width": 0}, "width"),
        ({"size": 5}, "a width and a height"),
        ({"width": 10**6}, "250 megapixels"),
    ],
)
def test_a_bad_rule_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        resize(scene(), **rule)


@pytest.mark.filterwarnings("ignore:Conversion from CIE-LAB")
@pytest.mark.parametrize("degrees", [40, -135])
def test_hue_rotation_is_scikit_images(degrees):
    picture = np.random.default_rng(0).integers(0, 256, (60, 70, 3), np.uint8)
    light, a, b = np.moveaxis(color.rgb2lab(picture), 2, 0)
    turned = (a + 1j * b) * np.exp(1j * np.radians(degrees))
    expected = 255 * color.lab2rgb(np.dstack([light, turned.real, turned.imag]))
    assert worst(rotate_hue(picture, degrees), expected) < 0.8


def test_a_full_turn_changes_no_colour():
    colours = np.stack(np.meshgrid(*[np.arange(0, 256, 3, np.uint8)] * 3), axis=-1).reshape(86, -1, 3)
    assert worst(rotate_hue(colours, 360), colours) == 0


@pytest.fixture(scope="module")
def photo():
    return Image.fromarray(load_sample_image("china.jpg")).reduce(2)


@pytest.mark.parametrize("colour", ["white", "black", "red"])
@pytest.mark.parametrize("widths", [(13, 21, 9, 30), (0, 25, 0, 25), (1, 1, 1, 1), (0, 0, 0, 12)])
def test_a_border_is_cut_exactly(photo, colour, widths):
    assert worst(trim_borders(ImageOps.expand(photo, widths, colour)), np.asarray(photo)) == 0


def test_nested_frames_are_cut_from_a_jpeg(photo):
    saved = io.BytesIO()
    ImageOps.expand(ImageOps.expand(photo, 5, "black"), 19, "wheat").save(saved, "JPEG", quality=85)
    np.testing.assert_allclose(trim_borders(saved).shape[:2], photo.size[::-1], atol=2)


def test_skies_and_backgrounds_are_not_borders(photo):
    y, x = np.mgrid[:90, :120]
    moon = ((x - 60) ** 2 + (y - 45) ** 2 < 30**2).astype(float)
    hills = np.where(y < 25 + 9 * np.sin(x / 11), 1, 0.3)
    for picture in (photo, load_sample_image("flower.jpg"), moon, hills, y / 90, np.zeros((50, 50))):
        assert worst(trim_borders(picture), load_image(picture)) == 0


@given(awkward_arrays(), st.integers(1, 40))
def test_every_step_takes_any_array_and_returns_a_new_one(array, side):
    height, width = array.shape[:2]
    results = [resize(array, shorter_side=side), pad_to_square(array), center_crop(array)]
    results += [rotate_hue(array, side), trim_borders(array)]
    assert [min(one.shape[:2]) for one in results[:3]] == [side, max(height, width), min(height, width)]
    for result in results:
        assert (result.dtype, result.shape[2], result.flags.writeable) == (np.uint8, 3, True)
        assert result.size
        assert not np.shares_memory(result, array)
