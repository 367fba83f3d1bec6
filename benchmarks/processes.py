"""Other processes: R scripts as peers, and commands whose memory is measured."""

import shutil
import subprocess
import sys

import pytest


def run_r(package, script, *arguments):
    """Return the numbers that an R script prints, or skip the benchmark if R or the package is missing."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    check = f'if (!requireNamespace("{package}", quietly = TRUE)) quit(status = 77)\n'
    command = ["Rscript", "-", *map(str, arguments)]
    done = subprocess.run(command, input=check + script, capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip(f"{package} is not installed")
    assert done.returncode == 0, done.stderr
    return [float(word) for word in done.stdout.split()]


def peak_bytes(*command, status=0):
    """Run a command, and return its peak memory in bytes."""
    # A small process in between, since a child's peak starts from the size of its parent.
    measure = (
        "import resource, subprocess, sys;"
        "status = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode;"
        "print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, *map(str, command)], capture_output=True, text=True
    )
    ended, peak = map(int, done.stdout.split())
    assert ended == status, done.stderr
    return peak * (1 if sys.platform == "darwin" else 1024)
