"""``prepare`` and ``augment`` on a folder, beside the loops that one would write. One core."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

from benchmarks.bench_uglifier import USUAL, photo
from benchmarks.picture_peers import add_noise, map_lab, opencv
from mscfast import load_image
from mscfast.images.prepare import prepare_pictures
from mscfast.uglifier import Recipe, apply, augment


def originals(folder, size, count):
    folder.mkdir()
    for number in range(count):
        Image.fromarray(photo(size, ("china.jpg", "flower.jpg")[number % 2])).save(folder / f"{number}.jpg")
    return sorted(folder.iterdir())


def afresh(folder, fill):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    fill()


@pytest.mark.parametrize("side", ["mscfast", "Pillow", "OpenCV, area averaging"])
@pytest.mark.parametrize(("size", "count"), [((1200, 800), 10), ((4200, 2800), 2)], ids=str)
def test_prepare(timed, tmp_path, side, size, count):
    paths, out = originals(tmp_path / "in", size, count), tmp_path / "out"

    def with_pillow():
        for path in paths:
            reduced = Image.open(path).resize(USUAL, Image.Resampling.LANCZOS)
            reduced.save(out / f"{path.stem}.png", compress_level=1)

    def with_opencv(cv2):
        for path in paths:
            reduced = cv2.resize(cv2.imread(str(path)), USUAL, interpolation=cv2.INTER_AREA)
            cv2.imwrite(str(out / f"{path.stem}.png"), reduced)

    fill = {
        "mscfast": partial(prepare_pictures, paths, out, longer_side=800, workers=1),
        "Pillow": with_pillow,
    }
    work = partial(afresh, out, fill.get(side) or partial(with_opencv, opencv()))
    job = f"`prepare --longer-side 800`, {count} JPEGs of {size[0]}×{size[1]}"
    timed(job, side, work, rounds=3, target=2 if side == "Pillow" else None)
    expected = np.asarray(Image.open(paths[0]).resize(USUAL, Image.Resampling.LANCZOS), int)
    assert abs(load_image(out / "0.png") - expected).mean() <= (0 if side in fill else 3)


@pytest.mark.parametrize("side", ["mscfast", "OpenCV"])
def test_augment(timed, tmp_path, side):
    paths, out = originals(tmp_path / "in", USUAL, 20), tmp_path / "out"
    recipe = Recipe(contrast=0.5, sharpness=-0.3, noise=0.05)

    def with_opencv(cv2):
        for path in paths:
            shutil.copy(path, out)
            tone = np.float32([[2, 0, 0, -50], [0, 1, 0, 0], [0, 0, 1, 0]])
            rgb = map_lab(cv2, cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), tone)
            rgb = add_noise(cv2, cv2.GaussianBlur(rgb, (0, 0), 3.2, borderType=cv2.BORDER_REPLICATE), 3.2)
            Image.fromarray(rgb).save(out / f"random_{path.name}", quality=75)

    ours = partial(augment, paths, out, recipes=[recipe], workers=1)
    work = partial(afresh, out, ours if side == "mscfast" else partial(with_opencv, opencv()))
    timed("`augment`, 20 JPEGs of 800×533", side, work, rounds=3, target=None if side == "mscfast" else 2)
    expected = apply(paths[0], replace(recipe, noise=0)).astype(int)
    assert abs(load_image(out / "random_0.jpg") - expected).mean() < 3
