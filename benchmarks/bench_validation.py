"""The whole command, from files to report, on simulated sets of the MSC's and AVA's sizes."""

import subprocess
import sys

import pandas as pd
import psutil

from benchmarks.conftest import long_running
from tests.validation.simulated import MSC_COUNTS, simulated_set

AVA_ROWS = 255_494


def save(folder, name, votes, qips):
    votes.to_csv(folder / f"{name}_votes.csv", index=False)
    qips.to_csv(folder / f"{name}_qips.csv", index=False, float_format="%.5g")
    return folder / f"{name}_votes.csv", folder / f"{name}_qips.csv"


def validate(folder, *arguments):
    """Run the command, and return the most memory that it was seen to hold, in GB."""
    command = [
        sys.executable,
        "-m",
        "mscfast",
        "validate",
        "--simulated",
        "-o",
        folder / "report",
        *arguments,
    ]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    peak = 0
    while True:
        try:
            peak = max(peak, process.memory_info().rss)
            assert process.wait(timeout=0.02) == 0
        except psutil.TimeoutExpired:
            continue
        return peak / 1e9


def test_msc_size(timed, tmp_path):
    votes, qips = save(tmp_path, "main", *simulated_set(MSC_COUNTS))
    timed(
        "validation of 10,426 × 45, with figures, two cores",
        "mscfast",
        lambda: validate(tmp_path, "--ratings", votes, "--qips", qips),
        rounds=1,
        limit=30,
        note=lambda peak: f"{peak:.2f} GB",
    )
    assert len(list(tmp_path.glob("report/figures/*.svg"))) == 10


@long_running
def test_with_a_comparison_set_of_avas_size(timed, tmp_path):
    votes, qips = save(tmp_path, "main", *simulated_set(MSC_COUNTS))
    other_votes, other_qips = save(
        tmp_path, "other", *simulated_set({"original": AVA_ROWS}, categories=10, seed=1)
    )
    arguments = ["--ratings", votes, "--qips", qips, "--compare", other_votes, "--compare-qips", other_qips]
    peak = timed(
        "the same, with a comparison set of 255,494 rows",
        "mscfast",
        lambda: validate(tmp_path, *arguments),
        rounds=1,
        limit=180,
        note=lambda peak: f"{peak:.2f} GB, of at most 2",
    )
    assert pd.read_csv(tmp_path / "report/correlations.csv")["n"].max() == AVA_ROWS
    assert peak < 2
