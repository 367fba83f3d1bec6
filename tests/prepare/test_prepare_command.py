from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from mscfast import load_image
from mscfast.images.prepare import center_crop, pad_to_square, resize, rotate_hue
from tests.uglifier.pictures import scene


@pytest.fixture(autouse=True)
def _originals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/sub").mkdir(parents=True)
    ImageOps.expand(Image.fromarray(scene()), 6, "navy").save("in/framed.png")
    Image.fromarray(scene()).save("in/sub/plain.bmp")


def test_the_steps_run_in_order(cli):
    cli("prepare", "in", "-o", "a", "--hue", 30, "--pad", "--display", "40x40", "--trim")
    cli("prepare", "in", "-o", "b", "--width", 20, "--crop", "power-of-two", "--trim")
    for name in ("framed.png", "sub/plain.png"):
        np.testing.assert_array_equal(
            load_image(f"a/{name}"), rotate_hue(pad_to_square(scene(), width=40), 30)
        )
        cropped = center_crop(scene(), power_of_two=True)
        np.testing.assert_array_equal(load_image(f"b/{name}"), resize(cropped, width=20))


def test_an_unreadable_picture_does_not_stop_the_rest(cli):
    Path("in/empty.jpg").touch()
    assert "empty.jpg" in cli("prepare", "in", "-o", "out", "--width", 20, "--format", "jpg", status=1).output
    assert {path.name for path in Path("out").rglob("*.jpg")} == {"framed.jpg", "plain.jpg"}


def test_originals_and_earlier_results_are_kept(cli):
    original = Path("in/framed.png").read_bytes()
    cli("prepare", "in", "-o", "in", "--trim", status=2)
    cli("prepare", "in", "-o", "out", "--width", 20)
    assert "these settings" in cli("prepare", "in", "-o", "out", "--width", 30, status=2).output
    Path("out/framed.png").write_text("retouched")
    assert "was kept" in cli("prepare", "in", "-o", "out", "--width", 20, status=1).output
    assert Path("out/framed.png").read_text() == "retouched"
    assert Path("in/framed.png").read_bytes() == original


@pytest.mark.parametrize("options", [["--width", 5, "--height", 5], ["--size", "5"], ["--hue", "nan"]])
def test_bad_options_write_nothing(cli, options):
    cli("prepare", "in", "-o", "out", *options, status=2)
    assert not Path("out").exists()
