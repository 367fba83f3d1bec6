"""The 47 image properties of one decoded picture."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from benchmarks.toolbox import run_toolbox
from mscfast import InputError, qip
from mscfast.common.blas import single_blas
from mscfast.qip.weights import weights_for
from mscfast.reference import balance, cnn, color, edges, fourier, fractal, phog
from tests.qip.support import assert_agree, gray_of, photo

USUAL = "800×533"
# Sizes that nothing was tuned to, as the arguments of `photo`.
UNTUNED = {"64×64": (64, 64), "769×1259, grey": (769, 1259, "gravel.png")}
TWINS = {
    "color": color.color_values,
    "phog": phog.phog_values,
    "edges": lambda rgb: edges.edge_values(gray_of(rgb)),
    "balance": lambda rgb: balance.balance_values(gray_of(rgb)),
    "cnn": lambda rgb: cnn.cnn_values(rgb, *weights_for("cnn")),
    "fourier": lambda rgb: fourier.fourier_values(rgb, gray_of(rgb)),
    "fractal": lambda rgb: fractal.fractal_values(gray_of(rgb)),
}


def picture(size):
    return photo(*UNTUNED.get(size, (800, 533, "motorcycle_left.png")))


def run_reference(rgb, _):
    values, seconds = {}, {}
    for family, twin in TWINS.items():
        start = time.perf_counter()
        values |= twin(rgb)
        seconds[family] = time.perf_counter() - start
    return values, seconds


@cache
def peer_seconds(side, size):
    """Run a slow side once, check that it agrees, and keep each family's time."""
    with single_blas():
        values, seconds = {"toolbox": run_toolbox, "reference": run_reference}[side](
            picture(size), weights_for("cnn")
        )
    assert_agree(qip.measure(picture(size)), values)
    return seconds


@pytest.fixture(autouse=True)
def _weights():
    try:
        weights_for("cnn")
    except InputError as error:
        pytest.skip(str(error))


def compare(timed, side, size, family, target):
    job, rgb = f"{f'QIP family {family}' if family else '47 QIPs'}, {size}", picture(size)
    if side == "mscfast":
        timed(job, side, lambda: qip.measure(rgb, family), rounds=15)
    else:
        times = peer_seconds(side, size)
        seconds = times[family] if family else sum(times.values())
        timed(
            job, side, lambda: seconds, rounds=1, seconds=float, target=target if side == "toolbox" else None
        )


@pytest.mark.parametrize("side", ["toolbox", "reference", "mscfast"])
@pytest.mark.parametrize("family", [None, *TWINS])
def test_usual_size(timed, family, side):
    compare(timed, side, USUAL, family, target=10 if family else 150)


@pytest.mark.parametrize("side", ["toolbox", "mscfast"])
@pytest.mark.parametrize("size", UNTUNED)
def test_other_sizes(timed, size, side):
    compare(timed, side, size, None, target=2)


def test_24_megapixels(timed):
    rgb = photo(6000, 4000)
    timed("47 QIPs, 6000×4000", "mscfast", lambda: qip.measure(rgb), rounds=2)


def test_every_edge_tied(timed):
    stripes = np.tile(np.arange(400) // 2 % 2 == 0, (300, 1))
    timed(
        "Edge entropy of stripes, nearly all 120,000 pixels tied",
        "mscfast",
        lambda: qip.edge_entropy(stripes),
        rounds=1,
        limit=10,
    )


@pytest.mark.parametrize(("side", "threads"), [("mscfast", 2), ("one core", 1)])
def test_two_threads(timed, side, threads):
    pictures = [picture(USUAL)] * 16
    with ThreadPoolExecutor(threads) as pool:
        job = "47 QIPs of 16 pictures, two Python threads"
        timed(job, side, lambda: list(pool.map(qip.measure, pictures)), target=1.8 if threads == 1 else None)
