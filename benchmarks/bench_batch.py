"""The command as a whole process: its start, and its time and memory on many and on large pictures."""

import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks.conftest import long_running
from benchmarks.processes import peak_bytes

MSCFAST = Path(sys.executable).with_name("mscfast")


def measure_afresh(pictures, folder, *options, status=0):
    for earlier in folder.glob("out.csv*"):
        earlier.unlink()
    return peak_bytes(MSCFAST, "qip", pictures, "-o", folder / "out.csv", *options, status=status)


def megabytes(peak):
    return f"peak {peak / 1e6:,.0f} MB"


def jpeg(photo, size):
    stream = BytesIO()
    photo.resize(size, Image.Resampling.BICUBIC).save(stream, "JPEG", quality=92)
    return stream.getvalue()


@pytest.fixture(scope="module")
def photos(data):
    return [Image.open(path).convert("RGB") for path in sorted((data / "photos").iterdir())]


@pytest.mark.parametrize(
    ("job", "command"),
    [("mscfast --help", [MSCFAST, "--help"]), ("import mscfast", [sys.executable, "-c", "import mscfast"])],
)
def test_start(timed, job, command):
    timed(f"`{job}`", "mscfast", lambda: subprocess.run(command, check=True, capture_output=True), limit=0.3)


def test_one_picture(timed, photos, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(photos[2], (800, 533)))
    job = "`mscfast qip`, one picture, whole process"
    timed(job, "mscfast", lambda: measure_afresh(tmp_path / "a.jpg", tmp_path), limit=1, note=megabytes)


def test_an_over_limit_picture(timed, tmp_path):
    Image.new("1", (20_000, 15_000)).save(tmp_path / "a.png")
    job = "`mscfast qip`, refusing 300 megapixels"
    timed(job, "mscfast", lambda: measure_afresh(tmp_path / "a.png", tmp_path, status=2), limit=1)


def test_a_hundred_megapixels(timed, photos, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(photos[2], (12_000, 8_334)))
    peak = timed(
        "`mscfast qip`, 100 megapixels",
        "mscfast",
        lambda: measure_afresh(tmp_path / "a.jpg", tmp_path),
        rounds=1,
        note=lambda peak: f"peak {peak / 1e8:.1f} bytes a pixel (target: under 30)",
    )
    assert peak < 30 * 1e8


@long_running
@pytest.mark.parametrize("count", [10_000, 100_000])
def test_many_small_files(timed, photos, tmp_path, count):
    files = [jpeg(photo, (64, 48)) for photo in photos]
    for number in range(count):
        (tmp_path / f"{number}.jpg").write_bytes(files[number % len(files)])
    job = f"`mscfast qip --metrics color`, {count:,} files of 64×48"
    timed(
        job,
        "mscfast",
        lambda: measure_afresh(tmp_path, tmp_path, "--metrics", "color"),
        rounds=1,
        note=megabytes,
    )


@long_running
def test_a_set_the_size_of_msc(timed, data, photos, tmp_path):
    """The photographs, each under many names, at 300 sizes drawn from those of the MSC pictures."""
    from mscfast.qip import read_qips

    sizes = read_qips(data / "msc/qips_early_toolbox.csv")
    for number, (_, row) in enumerate(sizes.sample(300, random_state=0).iterrows()):
        height = int(np.rint(row.image_size / (1 + row.aspect_ratio)))
        size = (int(row.image_size) - height, height)
        (tmp_path / f"{number}.jpg").write_bytes(jpeg(photos[number % len(photos)], size))
    for number in range(300, len(sizes)):
        os.link(tmp_path / f"{number % 300}.jpg", tmp_path / f"{number}.jpg")
    job = "`mscfast qip`, 10,426 JPEGs of MSC's sizes, two cores"
    timed(job, "mscfast", lambda: measure_afresh(tmp_path, tmp_path), rounds=1, limit=900, note=megabytes)
