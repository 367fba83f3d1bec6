"""Building the wheel from source, on every core."""

import subprocess
import sys
from pathlib import Path

from benchmarks.conftest import long_running


@long_running
def test_build(timed, tmp_path):
    checkout = Path(__file__).parents[1]
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout]
    job = "`pip wheel --no-deps .`, with its build tools' installation"
    timed(
        job, "mscfast", lambda: subprocess.run(command, check=True, capture_output=True), rounds=1, limit=60
    )
