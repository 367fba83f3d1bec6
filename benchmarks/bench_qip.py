"""The 47 image properties of one decoded picture."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from PIL import Image

from benchmarks.toolbox import run_toolbox
from mscfast import InputError, _core, qip
from mscfast.common.blas import single_blas
from mscfast.qip.weights import weights_for
from mscfast.reference import balance, cnn, color, edges, fourier, fractal, phog
from tests.qip.support import assert_agree, gray_of, photo

USUAL = "800×533"
# Sizes that nothing was tuned to, as the arguments of `photo`.
UNTUNED = {"64×64": (64, 64), "769×1259, grey": (769, 1259, "gravel.png")}
GRAINS = {0: "enlarged", 3: "with grain of ±3 levels", 255: "pure noise"}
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


def compare(timed, side, size, family, target, remark=""):
    job, rgb = f"{f'QIP family {family}' if family else '47 QIPs'}, {size}{remark}", picture(size)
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
    compare(timed, side, USUAL, family, target=10 if family else 500)


@pytest.mark.parametrize("side", ["toolbox", "mscfast"])
def test_avx2(timed, monkeypatch, side):
    if "avx2" not in _core.supported_instruction_sets():
        pytest.skip("this machine has no AVX2")
    monkeypatch.setenv("MSCFAST_ISA", "avx2")
    compare(timed, side, USUAL, None, target=350, remark=", AVX2")


@pytest.mark.parametrize("side", ["toolbox", "mscfast"])
@pytest.mark.parametrize("size", UNTUNED)
def test_other_sizes(timed, size, side):
    compare(timed, side, size, None, target=2)


@pytest.mark.parametrize("grain", GRAINS)
def test_24_megapixels(timed, grain):
    """An enlarged photograph has fewer colours than a camera's, and pure noise has the most."""
    noise = np.random.default_rng(0).integers(-grain, grain + 1, (4000, 6000, 3), np.int16)
    rgb = (noise % 256 if grain == 255 else (photo(6000, 4000) + noise).clip(0, 255)).astype(np.uint8)
    job = f"47 QIPs, 6000×4000, {GRAINS[grain]}"
    timed(job, "mscfast", lambda: qip.measure(rgb), rounds=3, limit=None if grain == 255 else 0.25)


def sampled_batch(folder, count):
    """Return the seconds that a batch of JPEGs takes, and those for which py-spy finds the GIL held."""
    folder.mkdir()
    Image.fromarray(picture(USUAL)).save(folder / "0.jpg", quality=92)
    for number in range(1, count):
        shutil.copy(folder / "0.jpg", folder / f"{number}.jpg")
    stacks, start = folder.with_suffix(".txt"), time.perf_counter()
    spy = [
        "py-spy",
        "record",
        "--gil",
        "--nonblocking",
        "--rate=1000",
        "--format=raw",
        f"--output={stacks}",
        "--",
    ]
    batch = "import sys; from mscfast import qip; qip.measure_many(sys.argv[1], workers=1)"
    subprocess.run([*spy, sys.executable, "-c", batch, folder], capture_output=True)
    samples = sum(int(line.rpartition(" ")[2]) for line in stacks.read_text().splitlines())
    return np.array([time.perf_counter() - start, samples / 1000])


def test_share_of_a_batch_that_holds_the_gil(timed, tmp_path):
    if not shutil.which("py-spy"):
        pytest.skip("py-spy is not installed")
    timed(
        "A batch of 400 more JPEGs of 800×533",
        "mscfast",
        lambda: sampled_batch(tmp_path / "many", 410) - sampled_batch(tmp_path / "few", 10),
        rounds=1,
        seconds=lambda times: times[0],
        note=lambda times: f"holds the GIL for {times[1] / times[0]:.1%} (target: under 2%)",
    )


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
