"""The Uglifier, the preparing of pictures and the app. One core each, but for the app."""

import os
from functools import cache, partial
from importlib import import_module
from statistics import median

import numpy as np
import pytest
from PIL import Image, ImageFilter
from sklearn.datasets import load_sample_image

from benchmarks import picture_peers as peers
from mscfast.images.prepare import center_crop, pad_to_square, resize, rotate_hue
from mscfast.reference import scramble
from mscfast.uglifier import Recipe, apply, palette_colours
from mscfast.uglifier.draws import Purpose, key_for
from mscfast.uglifier.palettes import turns
from tests.app.running import chromium, running_app
from tests.uglifier.pictures import worst

USUAL = (800, 533)
SIZES = [(64, 64), USUAL, (1009, 1499), (6000, 4000)]
ALL_SIZES, UP_TO_1_5_MP = "64×64 to 24 MP", "64×64 to 1.5 MP"


@cache
def photo(size, name="china.jpg"):
    return np.array(Image.fromarray(load_sample_image(name)).resize(size))


def edit(picture, **settings):
    return partial(apply, picture, Recipe(**settings), workers=1)


def rounds(size):
    return 100 if max(size) < 100 else 9 if max(size) < 1000 else 3


@pytest.fixture(params=["mscfast", "peer"])
def race(request, timed):
    """Check that the two sides agree within some levels, and time one of them."""

    def run(job, size, ours, peer, theirs, *, levels, target, case=None, part=...):
        options = {"case": case or size, "rounds": rounds(size)}
        if request.param == "mscfast":
            timed(job, "mscfast", ours, **options)
        else:
            expected = np.asarray(timed(job, peer, theirs, target=target, **options))
            assert worst(ours()[part], expected[part]) <= levels

    return run


@pytest.fixture
def toolbox(monkeypatch):
    if not (folder := os.environ.get("QIP_TOOLBOX")):
        pytest.skip("QIP_TOOLBOX names no checkout of the toolbox")
    monkeypatch.syspath_prepend(folder)
    return import_module("AT.resize_functions")


@pytest.mark.parametrize("side", ["mscfast", "NumPy"])
@pytest.mark.parametrize("size", SIZES[:3], ids=str)
def test_palette(timed, size, side):
    colours = palette_colours("reddish")
    theirs = partial(peers.transfer_palette, photo(size), colours, turns())
    function, target = (edit(photo(size), palette="reddish"), None) if side == "mscfast" else (theirs, 2)
    result = timed(f"Palette transfer, {UP_TO_1_5_MP}", side, function, case=size, rounds=3, target=target)
    quartiles = partial(np.quantile, q=[0.25, 0.5, 0.75], axis=0)
    assert abs(quartiles(result.reshape(-1, 3)) - quartiles(colours)).max() <= 4


@pytest.mark.parametrize("size", SIZES[:3], ids=str)
def test_tone(race, size):
    muted, affine = photo(size) // 4 + 96, np.float32([[2, 0, 0, -40], [0, -1, 0, 0], [0, 0, 1, 0]])
    theirs = partial(peers.map_lab, peers.opencv(), muted, affine)
    ours = edit(muted, contrast=0.5, lightness=0.2, invert_red_green=1)
    race(
        f"Lightness, contrast and inversion, {UP_TO_1_5_MP}", size, ours, "OpenCV", theirs, levels=3, target=2
    )


@pytest.mark.parametrize("size", SIZES[:3], ids=str)
def test_phase_noise(race, size):
    rotations = np.exp(1j * scramble.phase_field(*size[::-1], 1, key_for(0, Purpose.PHASE)))
    ours, theirs = edit(photo(size), phase_noise=1), partial(peers.turn_phases, photo(size), rotations)
    race(f"Phase noise, {UP_TO_1_5_MP}", size, ours, "SciPy, given the angles", theirs, levels=0, target=1)


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_channels_beside_opencv(race, size):
    theirs = partial(peers.opencv().transform, photo(size), np.float32([[0, 0, 1], [0, 0.5, 0], [1.3, 0, 0]]))
    ours = edit(photo(size), red_gain=1.3, green_gain=0.5, swap="bgr")
    race(f"Channel mixing, {ALL_SIZES}", size, ours, "OpenCV", theirs, levels=1, target=2)


@pytest.mark.parametrize("sharpness", [-0.1, -0.5, -1])
def test_blur_beside_opencv(race, sharpness):
    cv2, sigma = peers.opencv(), -0.02 * sharpness * min(USUAL)
    theirs = partial(cv2.GaussianBlur, photo(USUAL), (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)
    ours = edit(photo(USUAL), sharpness=sharpness)
    race(f"Gaussian blur, 800×533, σ = {sigma:.0f}", USUAL, ours, "OpenCV", theirs, levels=3, target=2)


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_channels(race, size):
    theirs = partial(Image.fromarray(photo(size)).convert, "RGB", (0, 0, 1, 0, 0, 0.5, 0, 0, 1.3, 0, 0, 0))
    ours = edit(photo(size), red_gain=1.3, green_gain=0.5, swap="bgr")
    race(f"Channel mixing, {ALL_SIZES}", size, ours, "Pillow", theirs, levels=1, target=2)


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_blur(race, size):
    theirs = partial(Image.fromarray(photo(size)).filter, ImageFilter.GaussianBlur(0.01 * min(size)))
    # Pillow's three box filters are not quite a Gaussian, and treat the edges otherwise.
    inside = (slice(min(size) // 20, -min(size) // 20),) * 2
    race(
        f"Gaussian blur, {ALL_SIZES}",
        size,
        edit(photo(size), sharpness=-0.5),
        "Pillow",
        theirs,
        levels=8,
        part=inside,
        target=2,
    )


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("side", ["mscfast", "OpenCV"])
def test_noise(timed, size, side):
    grey = np.full((*size, 3), 128, np.uint8)

    function = (
        edit(grey, noise=0.25) if side == "mscfast" else partial(peers.add_noise, peers.opencv(), grey, 16)
    )
    target = None if side == "mscfast" else 2
    noisy = timed(f"Noise, {ALL_SIZES}", side, function, case=size, rounds=rounds(size), target=target)
    assert noisy[:64].std() == pytest.approx(16, rel=0.03)


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_resize(race, toolbox, size):
    theirs = partial(toolbox.resize_to_resolution, Image.fromarray(photo(size)), 512, 384)
    race(
        f"Resizing, {ALL_SIZES}",
        size,
        partial(resize, photo(size), size=(512, 384)),
        "toolbox",
        theirs,
        levels=0,
        target=2,
    )


@pytest.mark.parametrize("size", SIZES[1:], ids=str)
def test_pad(race, toolbox, size):
    theirs = partial(toolbox.padding_and_resizing_to_square_X_pixel, Image.fromarray(photo(size)), -1)
    race(
        "Padding, 800×533 to 24 MP",
        size,
        partial(pad_to_square, photo(size)),
        "toolbox",
        theirs,
        levels=0,
        target=1,
    )


@pytest.mark.parametrize("size", SIZES[1:], ids=str)  # the toolbox hands a square picture back untouched
def test_crop(race, toolbox, size):
    theirs = partial(toolbox.center_crop, Image.fromarray(photo(size)))
    race(
        "Centre crop, 800×533 to 24 MP",
        size,
        partial(center_crop, photo(size)),
        "toolbox",
        theirs,
        levels=0,
        target=1,
    )


@pytest.mark.filterwarnings("ignore:Conversion from CIE-LAB")
@pytest.mark.parametrize("size", SIZES[:3], ids=str)
def test_hue(race, toolbox, size):
    theirs = partial(toolbox.rotate_image_in_LAB_colorspace, Image.fromarray(photo(size)), 40)
    ours = partial(rotate_hue, photo(size), 40, workers=1)
    race(f"Hue rotation, {UP_TO_1_5_MP}", size, ours, "toolbox", theirs, levels=1, target=2)


# Each move follows the last at once, so the server is measuring the previous edit all the while.
MOVE_A_SLIDER = """async settings => {
    const set = (name, value) => {
        document.getElementById(name).value = value;
        document.getElementById(name).dispatchEvent(new Event("input", { bubbles: true }));
    };
    const idle = id => new Promise(done => {
        const region = document.getElementById(id);
        const check = () => region.ariaBusy === "false" && done();
        new MutationObserver(check).observe(region, { attributes: true });
        check();
    });
    for (const [name, value] of Object.entries(settings)) set(name, value);
    await idle("preview");
    await idle("properties");
    const previews = [];
    for (let move = 1; move <= 15; move++) {
        const start = performance.now();
        set("lightness", move / 100);
        await idle("preview");
        await new Promise(requestAnimationFrame);
        previews.push(performance.now() - start);
    }
    const start = performance.now();
    await idle("properties");
    return { previews, properties: performance.now() - start };
}"""
OTHER_MODULES = {"contrast": 0.2, "red_gain": 1.2, "phase_noise": 0.3, "sharpness": -0.2, "noise": 0.1}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    Image.fromarray(photo(USUAL)).save(folder / "1.png")
    with chromium() as browser, running_app(folder, "-o", folder) as address:
        yield browser.new_page(base_url=address)


@pytest.mark.parametrize(
    ("modules", "settings", "limit"),
    [
        ("one module", {}, 0.1),
        ("all modules but the palette", OTHER_MODULES, 0.1),
        ("all modules", OTHER_MODULES | {"palette": "reddish"}, 0.25),
    ],
)
def test_slider_to_preview(timed, page, modules, settings, limit):
    page.goto(".")
    timed(
        f"Slider to preview in Chromium, 800×533, {modules}",
        "mscfast",
        partial(page.evaluate, MOVE_A_SLIDER, settings),
        rounds=1,
        limit=limit,
        seconds=lambda times: median(times["previews"]) / 1000,
        note=lambda times: (
            f"slowest {max(times['previews']):.0f} ms; QIPs {times['properties']:.0f} ms after the last"
        ),
    )
    assert page.locator("#row-mean_lab_l td").last.get_attribute("class") in ("number up", "number down")
