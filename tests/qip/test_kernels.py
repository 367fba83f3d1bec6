"""Each kernel against its plain twin, Pillow or scikit-image, under every instruction set."""

from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from skimage import color as skimage_color
from skimage.filters import threshold_otsu

from mscfast import _core
from mscfast.qip.color_scan import repeats_its_colors, scan_colors
from mscfast.qip.spectrum import radial_means
from mscfast.reference import balance, cnn, color, edges, fourier, fractal, phog
from tests.qip.support import HEIGHT_FIRST, RANDOM_WEIGHTS, assert_agree, gray_of, measured, photo

under_each_isa = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def pictures(draw, least, most=150):
    """Blotches and grain, square a third of the time."""
    height, width = draw(st.integers(least, most)), draw(st.integers(least, most))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    size = (height if rng.random() < 1 / 3 else width), height
    blotches = Image.fromarray(rng.integers(0, 236, (5, 5, 3), np.uint8)).resize(
        size, Image.Resampling.BILINEAR
    )
    return np.asarray(blotches) + rng.integers(0, 20, (size[1], size[0], 3), np.uint8)


@settings(under_each_isa, max_examples=60)
@given(sides=st.tuples(*[st.integers(1, 200)] * 4))
def test_resize_equals_pillow_s_bit_for_bit(isa, sides):
    height, width, new_height, new_width = sides
    assume(HEIGHT_FIRST or height <= new_height)
    plane = np.random.default_rng(sides).integers(0, 256, (height, width), np.uint8)
    resized = np.empty((new_height, new_width), np.uint8)
    _core.resize.lanczos(plane, resized)
    expected = Image.fromarray(plane).resize((new_width, new_height), Image.Resampling.LANCZOS)
    np.testing.assert_array_equal(resized, expected)


def test_integer_planes_equal_scikit_image_s(isa):
    greys = np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(1, -1, 3)
    rgb = np.concatenate([greys, np.random.default_rng(0).integers(0, 256, (300, 256, 3), np.uint8)])
    lightness, a, b = np.moveaxis(skimage_color.rgb2lab(rgb), -1, 0)
    planes = scan_colors(rgb, lab=True).lab
    np.testing.assert_array_equal(planes, np.trunc([np.rint(lightness / 100 * 255), a + 128, b + 128]))
    truncated = np.empty(rgb.shape[:2], np.uint8)
    _core.color.lightness(rgb, truncated)
    np.testing.assert_array_equal(truncated, np.trunc(lightness / 100 * 255))


@under_each_isa
@given(rgb=pictures(1))
def test_color(isa, rgb):
    assert_agree(measured(rgb, "color"), color.color_values(rgb))


@under_each_isa
@given(rgb=pictures(2), coarseness=st.sampled_from([1, 16, 128]))
def test_converting_each_colour_once_changes_nothing(isa, monkeypatch, rgb, coarseness):
    rgb = rgb // coarseness * coarseness
    planes = scan_colors(rgb, lab=True).lab
    with monkeypatch.context() as patch:
        patch.setattr("mscfast.qip.color_scan.repeats_its_colors", lambda _: True)
        np.testing.assert_array_equal(scan_colors(rgb, lab=True).lab, planes)
        assert_agree(measured(rgb, "color"), color.color_values(rgb))


def test_only_large_pictures_that_repeat_their_colours_are_converted_by_colour():
    noise = np.random.default_rng(0).integers(0, 256, (2**21, 3), np.uint8)
    half_white = np.concatenate([noise[: 2**20], np.full((2**20, 3), 255, np.uint8)])
    cases = noise // 16, noise[1:] // 16, noise, half_white
    assert list(map(repeats_its_colors, cases)) == [True, False, False, False]


def test_level_127_is_light_for_balance_and_dark_for_the_centre():
    gray = np.repeat(np.array([[0, 127, 127, 255, 200]], np.uint8), 12, axis=0).repeat(4, axis=1)
    assert_agree(measured(gray, "balance"), balance.balance_values(gray))


@pytest.mark.parametrize("shape", [(600, 300), (257, 520)])
def test_balance_of_more_ink_than_16_bits_hold(isa, shape):
    gray = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    gray[:, :90] = gray[:40] = 0
    gray[-200:, -200:] = gray[:, -100:] = 255
    assert_agree(measured(gray, "balance"), balance.balance_values(gray))


@under_each_isa
@given(rgb=pictures(10))
def test_balance(isa, rgb):
    assert_agree(measured(rgb, "balance"), balance.balance_values(gray_of(rgb)))


@given(rgb=pictures(10, 40))
def test_the_threshold_is_scikit_image_s(rgb):
    gray = gray_of(rgb)
    two_levels = np.where(gray <= threshold_otsu(gray), 0, 255).astype(np.uint8)
    assert measured(gray, "mirror_symmetry") == measured(two_levels, "mirror_symmetry")


@under_each_isa
@given(rgb=pictures(32))
def test_fractal(isa, rgb):
    assert_agree(measured(rgb, "fractal"), fractal.fractal_values(gray_of(rgb)))


@under_each_isa
@given(rgb=pictures(2), bins=st.integers(2, 40), angle=st.sampled_from([180, 360]), levels=st.integers(1, 4))
def test_phog(isa, rgb, bins, angle, levels):
    values = measured(rgb, "phog", phog_bins=bins, phog_angle=angle, phog_levels=levels)
    assert_agree(values, phog.phog_values(rgb, bins, angle, levels))


@under_each_isa
@given(rgb=pictures(4), amplitude=st.booleans())
def test_radial_means(isa, rgb, amplitude):
    side = min(rgb.shape[:2])
    square = rgb[:side, :side, 1].copy()
    expected = fourier.radial_means(square, 1 if amplitude else 2)[: side // 2 + 1]
    np.testing.assert_allclose(
        radial_means(square, 0, side // 2, fill=90, amplitude=amplitude), expected, 1e-5
    )


@pytest.mark.parametrize("amplitude", [False, True])
@pytest.mark.parametrize("shape", [(2, 2), (4, 3), (8, 8), (5, 16), (32, 17), (37, 64), (128, 100), (256, 1)])
def test_our_transform_equals_numpy_s(isa, shape, amplitude):
    plane = np.random.default_rng(shape).integers(0, 256, (shape[0], 300), np.uint8)[:, : shape[1]]
    square = np.full((max(shape),) * 2, 90, np.uint8)
    square[: shape[0], : shape[1]] = plane
    for rings in 1, max(shape) // 4 + 1, max(shape) // 2 + 1:
        means = np.empty(rings)
        _core.rings.of_plane(plane, 90, amplitude, means)
        np.testing.assert_allclose(means, fourier.radial_means(square, 1 if amplitude else 2)[:rings], 1e-5)


@cache
def fourier_case(name):
    if name == "drawn":  # its weak rings need double precision
        rgb = np.full((1024, 1024, 3), 255, np.uint8)
        rgb[:, :512] = 0
        rgb[500, 700] = 254
    else:
        rgb = photo(*name)
    return rgb, fourier.fourier_values(rgb, gray_of(rgb))


@pytest.mark.parametrize("name", [(161, 130), (131, 187), "drawn"])  # the first two resize to 1023
def test_fourier(isa, name):
    rgb, expected = fourier_case(name)
    assert_agree(measured(rgb, "fourier"), expected)


@cache
def drawing(width, height):
    """A few small marks of all strengths, far apart: fewer than 10,000 edge pixels."""
    image, rng = Image.new("L", (width, height), 255), np.random.default_rng(width)
    for x, y in [(0, 0), (width - 2, height - 2), *rng.integers(0, (width, height), (5, 2)).tolist()]:
        ImageDraw.Draw(image).line([x, y, x + int(rng.integers(6)), y + 3], fill=int(rng.integers(255)))
    return np.asarray(image), edges.edge_values(np.asarray(image))


@pytest.mark.parametrize("size", [(400, 300), (300, 400), (1500, 80)])
def test_edges_of_a_drawing(isa, size):
    gray, expected = drawing(*size)
    assert measured(gray, "edges") == pytest.approx(expected, rel=1e-6)


def test_edges_that_tie_with_the_weakest_all_count():
    y, x = np.mgrid[:300, :400]
    gray = np.where(y < 100, (x // 9 + y // 9) % 2 * 255, x // 11 % 2 * 240).astype(np.uint8)
    expected = edges.edge_values(gray, pairs=False)
    assert measured(gray, list(expected)) == pytest.approx(expected, rel=1e-12)


def test_gabor_sums_are_exact_in_single_precision():
    assert np.abs(edges.gabor_filters()).sum(axis=(1, 2)).max() / 2 * 255 < 2**24
    filters, (y, x) = edges.gabor_filters()[:12], np.mgrid[-15:16, -15:16]
    np.testing.assert_array_equal(filters[1:], -filters[:0:-1, :, ::-1])
    larger = np.maximum(abs(filters), abs(filters[..., ::-1]))  # bounds both parts of a pair of taps
    assert larger[:, (x * y > 2) & (y > 0)].sum(axis=1).max() * 2 * 255 < 2**23


@cache
def cnn_case(width, height):
    return cnn.cnn_values(photo(width, height), *RANDOM_WEIGHTS, 19, 5)


@pytest.mark.parametrize("size", [(1400, 301), (3, 700)])
def test_cnn(isa, size):
    assert_agree(
        measured(photo(*size), "cnn", cnn_sparseness_grid=19, cnn_variability_grid=5), cnn_case(*size)
    )


def test_cnn_patches_follow_the_rounding_of_their_borders():
    rgb = photo(512, 512)
    response = cnn.responses(cnn.prepared(rgb), *RANDOM_WEIGHTS)
    for grid in 1, 11, 13, 23, 47, 125, 126:
        patches = cnn.pooled(response, grid)
        expected = (patches / patches.sum(axis=1, keepdims=True)).var()
        values = measured(rgb, "cnn_sparseness", cnn_sparseness_grid=grid)
        assert values["cnn_sparseness"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda plane, sums: _core.resize.lanczos(plane[:0], plane),
        lambda plane, sums: _core.color.gray(plane, plane[0]),
        lambda plane, sums: _core.color.scan(plane[:, :3].copy(), None, plane, None, None),
        lambda plane, sums: _core.color.distinct(*(plane[:, :3].copy(), sums.astype(np.uint32)) * 2),
        lambda plane, sums: _core.color.paint(plane[:, :3].copy(), sums.astype(np.uint32), *[plane] * 3),
        lambda plane, sums: _core.color.lightness(plane[..., None], plane),
        lambda plane, sums: _core.balance.histogram(plane, sums),
        lambda plane, sums: _core.balance.measure(plane, sums, True),
        lambda plane, sums: _core.boxes.dimension(plane[:0], True),
        lambda plane, sums: _core.edges.measure(plane[:0], True),
        lambda plane, sums: _core.rings.of_spectrum(np.zeros((4, 8)), False, np.zeros(2)),
        lambda plane, sums: _core.rings.of_plane(plane[:7, :7], 0, False, np.zeros(2)),
        lambda plane, sums: _core.rings.of_plane(plane, 0, False, np.zeros(6)),
        lambda plane, sums: _core.rings.binned_slope(np.ones(4), np.array([1, 3, 5]), 1),
        lambda plane, sums: _core.gradients.measure(np.stack([plane] * 3), plane, 4, np.ones(2)),
        lambda plane, sums: _core.alexnet.measure(np.dstack([plane] * 3), *RANDOM_WEIGHTS, 127, 1),
    ],
)
def test_kernels_refuse_arrays_of_the_wrong_shape(call):
    with pytest.raises(ValueError, match=r"must|needs|empty"):
        call(np.zeros((8, 8), np.uint8), np.zeros(8, np.int64))
