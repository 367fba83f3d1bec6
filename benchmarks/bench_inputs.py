"""Reading inputs and estimating densities, beside the libraries that they call."""

from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy.stats import gaussian_kde

from benchmarks.bench_uglifier import ALL_SIZES, SIZES, photo
from mscfast import load_image, stats


@pytest.mark.parametrize("side", ["mscfast", "Pillow"])
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_load_image(timed, tmp_path, size, side):
    Image.fromarray(photo(size)).save(path := tmp_path / "a.jpg", quality=92)

    def with_pillow():
        with Image.open(path) as image:
            return np.asarray(image.convert("RGB"))

    read = partial(load_image, path) if side == "mscfast" else with_pillow
    np.testing.assert_array_equal(timed(f"Reading a JPEG, {ALL_SIZES}", side, read, case=size), with_pillow())


@pytest.mark.parametrize("side", ["mscfast", "SciPy"])
@pytest.mark.parametrize("rows", [50, 500, 5000])
def test_density_overlap(timed, rows, side):
    job, samples = "Density overlap, 50 to 5,000 rows", np.random.default_rng(0).normal(size=(2, rows))
    grid, *ours = stats.density_overlap(*samples).curves[0]
    if side == "mscfast":
        timed(job, side, lambda: stats.density_overlap(*samples), case=rows)
    else:
        theirs = timed(job, side, lambda: [gaussian_kde(one)(grid) for one in samples], case=rows, rounds=2)
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
