"""Each module's defining property, against an independent answer."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from skimage.color import rgb2lab

from mscfast.uglifier import PALETTES, Recipe, apply, palette_colours, palette_of
from tests.uglifier.pictures import scene, worst

SIZES = [(48, 64), (47, 64), (48, 61), (47, 61)]


def edit(picture, **settings):
    return apply(picture, Recipe(**settings))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"lightness": 0.3}, lambda light, a, b: (light + 15, a, b)),
        ({"lightness": -0.2}, lambda light, a, b: (light - 10, a, b)),
        ({"contrast": 0.5}, lambda light, a, b: (50 + 2 * (light - 50), a, b)),
        ({"contrast": -1}, lambda light, a, b: (50 + (light - 50) / 4, a, b)),
        ({"invert_light_dark": 1}, lambda light, a, b: (100 - light, a, b)),
        ({"invert_red_green": 1}, lambda light, a, b: (light, -a, b)),
        ({"invert_yellow_blue": 1}, lambda light, a, b: (light, a, -b)),
        ({"invert_red_green": 0.5, "invert_yellow_blue": 0.25}, lambda light, a, b: (light, 0 * a, b / 2)),
    ],
)
def test_tone_moves_only_its_own_axis_of_lab(settings, expected):
    edited = edit(scene(), **settings)
    unclipped = ((edited > 0) & (edited < 255)).all(axis=2)
    assert unclipped.mean() > 0.9
    wanted = np.dstack(expected(*np.moveaxis(rgb2lab(scene()), 2, 0)))
    np.testing.assert_allclose(rgb2lab(edited)[unclipped], wanted[unclipped], atol=0.8)


def test_channels():
    picture = scene()
    assert worst(edit(picture, red_gain=2, blue_gain=0.3), np.minimum(picture * (2, 1, 0.3), 255)) <= 0.5
    assert worst(edit(picture, swap="gbr"), picture[..., [1, 2, 0]]) == 0
    assert worst(edit(picture, disable="br"), picture * (0, 1, 0)) == 0
    assert worst(edit(picture, disable="r", swap="bgr"), (picture * (0, 1, 1))[..., ::-1]) == 0
    assert worst(edit(picture, equalise=True), np.dstack([picture.mean(axis=2).round()] * 3)) == 0


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("amount", [0.3, 1])
def test_phase_noise_keeps_the_spectrum_and_turns_all_channels_alike(size, amount):
    picture = scene(*size)
    before, after = (
        np.fft.fft2(x, axes=(0, 1), norm="ortho") for x in (picture, edit(picture, phase_noise=amount))
    )
    # Rounding to 8 bits adds noise with an SD of 0.29 to every coefficient.
    assert abs(abs(after) - abs(before)).max() < 1
    strong = (abs(before) > 4).all(axis=2)
    turned = (after / before)[strong]
    assert abs(np.angle(turned / turned[:, :1])).max() < 0.35
    uniform = stats.uniform(-np.pi * amount, 2 * np.pi * amount)
    assert stats.kstest(np.angle(turned[:, 0]), uniform.cdf).statistic < 0.06


@pytest.mark.parametrize(
    "settings",
    [{"phase_noise": 1}, {"sharpness": 1}, {"lightness": 0.37, "contrast": 0.6, "invert_red_green": 1}],
)
@pytest.mark.parametrize("size", SIZES)
def test_a_grey_picture_stays_grey(settings, size):
    grey = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    edited = edit(grey, **settings)
    assert np.ptp(edited, axis=2).max() == 0
    assert (edited[..., 0] != grey).any()


def test_an_edit_looks_alike_at_twice_the_size():
    recipe = Recipe(phase_noise=0.8, sharpness=-1, crop_width=0.5, keep_size=False, seed=3)
    small = ndimage.gaussian_filter(scene(100, 128), (2, 2, 0))
    large = apply(small.repeat(2, 0).repeat(2, 1), recipe)
    assert worst(apply(small, recipe), large.reshape(100, 2, 64, 2, 3).mean(axis=(1, 3))) <= 3


def test_noise_is_gaussian_and_independent():
    noise = edit(np.full((150, 200, 3), 128, np.uint8), noise=0.25) - 128.0
    assert noise.std() == pytest.approx(16, rel=0.01)
    assert stats.kstest(noise.ravel(), stats.norm(0, 16).cdf).statistic < 0.02
    neighbours = [np.roll(noise, 1, axis).ravel() for axis in range(3)]
    assert abs(np.corrcoef(noise.ravel(), neighbours)[0, 1:]).max() < 0.015


@pytest.mark.parametrize("name", ["noise", "phase_noise"])
def test_another_seed_gives_other_noise(name):
    first, second = (edit(scene(), seed=seed, **{name: 1}) for seed in (0, 1))
    assert (first != second).mean() > 0.9


@pytest.mark.parametrize(("sharpness", "sigma", "detail"), [(-1, 6, 0), (-0.1, 0.6, 0), (0.5, 0.9, 3)])
def test_blur_and_sharpening_use_a_gaussian(sharpness, sigma, detail):
    picture = scene(300, 331)
    picture[100:200, 100:200] = (255, 0, 255)
    blurred = ndimage.gaussian_filter(picture.astype(float), (sigma, sigma, 0), mode="nearest", truncate=6)
    assert (
        worst(edit(picture, sharpness=sharpness), np.clip(blurred + detail * (picture - blurred), 0, 255))
        < 0.7
    )


@pytest.mark.parametrize("level", [0, 1, 254, 255])
def test_blur_leaves_a_flat_picture_flat(level):
    assert (edit(np.full((700, 650, 3), level, np.uint8), sharpness=-1) == level).all()


def distance(ours, theirs):
    """The largest earth mover's distance, in levels, along twenty directions that the transfer never saw."""
    directions = stats.uniform_direction(3).rvs(20, random_state=0)
    return max(
        stats.wasserstein_distance(ours.reshape(-1, 3) @ d, theirs.reshape(-1, 3) @ d) for d in directions
    )


@pytest.mark.parametrize("name", PALETTES)
def test_a_built_in_palette_is_reached(name):
    colours = palette_colours(name)
    assert distance(scene(), colours) > 40
    assert distance(edit(scene(), palette=name), colours) < 2
    assert distance(edit(scene(300, 400), palette=name)[::5, ::5], colours) < 2
    mean = colours.mean(axis=0)
    assert mean.min() > 190 if name == "whitish" else "rgb"[mean.argmax()] == name[0]


def test_the_palette_of_a_picture_is_reached_where_matching_each_channel_would_fail():
    rng = np.random.default_rng(1)
    clusters = np.array([(220, 40, 40), (40, 220, 40), (40, 40, 220)])
    other = (clusters[rng.integers(3, size=(260, 260))] + rng.normal(0, 6, (260, 260, 3))).astype(np.uint8)
    assert distance(edit(scene(), palette=palette_of(other)), other[::3, ::3]) < 5


def test_palette_amount_blends():
    half, whole = (edit(scene(), palette="bluish", palette_amount=amount) for amount in (0.5, 1))
    assert worst(half, (scene() + whole.astype(float)) / 2) <= 1


def test_a_flat_picture_takes_a_middle_colour_of_the_palette():
    edited = edit(np.zeros((5, 5, 3), np.uint8), palette="reddish")
    assert worst(edited, np.broadcast_to(np.median(palette_colours("reddish"), axis=0), edited.shape)) <= 1


def test_crop_and_position():
    picture = scene(40, 100)
    assert worst(edit(picture, keep_size=False, crop_width=0.5, crop_height=0.5), picture[10:30, 25:75]) == 0
    assert (
        worst(
            edit(picture, keep_size=False, crop_width=0.2, crop_x=1, crop_height=0.25, crop_y=0),
            picture[:10, 80:],
        )
        == 0
    )
    assert edit(picture[:1, :3], keep_size=False, crop_width=0.05, crop_height=0.05).shape == (1, 1, 3)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.5, 1), (0.9, 0.5)])
def test_a_crop_is_enlarged_to_the_pictures_size_without_distortion(shares):
    picture = scene(40, 100)
    expected = Image.fromarray(picture[10:30, 25:75]).resize((100, 40), Image.Resampling.LANCZOS)
    assert worst(edit(picture, crop_width=shares[0], crop_height=shares[1]), np.asarray(expected)) == 0


@pytest.mark.parametrize("saturation", [-1, -0.4, 0.3])
def test_saturation_scales_chroma_and_keeps_lightness(saturation):
    muted = scene() // 4 + 96
    expected = rgb2lab(muted) * (1, 1 + saturation, 1 + saturation)
    assert abs(rgb2lab(edit(muted, saturation=saturation)) - expected).max() < 1
