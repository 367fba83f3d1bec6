"""Reading inputs and estimating densities, beside the libraries that they call."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.stats import gaussian_kde

from benchmarks.bench_ratings import distinct_histograms
from benchmarks.bench_uglifier import ALL_SIZES, SIZES, photo
from mscfast import load_image, stats
from mscfast.qip import read_qips


@pytest.mark.parametrize("side", ["mscfast", "Pillow"])
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_load_image(timed, tmp_path, size, side):
    Image.fromarray(photo(size)).save(path := tmp_path / "a.jpg", quality=92)

    def with_pillow():
        with Image.open(path) as image:
            return np.asarray(image.convert("RGB"))

    read = partial(load_image, path) if side == "mscfast" else with_pillow
    np.testing.assert_array_equal(timed(f"Reading a JPEG, {ALL_SIZES}", side, read, case=size), with_pillow())


@pytest.mark.parametrize("side", ["mscfast", "pandas"])
@pytest.mark.parametrize("rows", [50, 255_000])
def test_read_qips(timed, tmp_path, rows, side):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 45))).add_prefix("metric_")
    table.rename("{}.jpg".format).rename_axis("image").to_csv(path := tmp_path / "qips.csv")
    with_pandas = partial(pd.read_csv, index_col=0, float_precision="round_trip")
    read = partial(read_qips if side == "mscfast" else with_pandas, path)
    np.testing.assert_array_equal(timed(f"Reading a table, {rows:,} × 45", side, read, rounds=2), table)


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


@pytest.mark.parametrize("rows", [50, 25_500, 255_000])
def test_fit_command(timed, tmp_path, rows):
    votes = pd.DataFrame(distinct_histograms(255_000, 10, 210)[:rows], columns=range(1, 11))
    votes.add_prefix("votes_").rename_axis("image").to_csv(tmp_path / "votes.csv")
    command = [sys.executable, "-m", "mscfast", "fit", tmp_path / "votes.csv", "-o", tmp_path / "scores.csv"]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    timed(f"`mscfast fit`, {rows:,} rows, whole process", "mscfast", run, rounds=2)
    assert len(pd.read_csv(tmp_path / "scores.csv")) == rows
