"""The real command, in its own process, is killed, interrupted and run on a cluster."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
METRICS = ["--metrics", "color,edge_density,fractal"]


def start(pictures, output, *options):
    command = [sys.executable, "-m", "mscfast", "qip", pictures, "-o", output, *options]
    # A shell's background job ignores Ctrl-C, and its children inherit that. They inherit no handler.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    finally:
        signal.signal(signal.SIGINT, before)


def finish(process, status=0):
    errors = process.communicate(timeout=600)[1]
    assert process.returncode == status, errors
    return errors


def wait_until(condition, process):
    """Return once the condition holds or the process has ended."""
    deadline = time.monotonic() + 600
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def wait_for_rows(output, process, rows=1):
    """Wait until the checkpoint's log has been written to this many more times."""
    log = output.with_name(f"{output.name}.checkpoint-wal")

    def state():
        try:
            return log.stat().st_mtime_ns
        except FileNotFoundError:
            return None

    for _ in range(rows + 1):
        before = state()
        wait_until(lambda before=before: state() != before, process)


@pytest.fixture(scope="module")
def clean(many_pictures, tmp_path_factory):
    output = tmp_path_factory.mktemp("clean") / "out.csv"
    finish(start(many_pictures, output, *METRICS))
    return output.read_bytes()


def test_twenty_kills_leave_the_table_of_a_clean_run(many_pictures, tmp_path, clean):
    output, generator, kills = tmp_path / "out.csv", np.random.default_rng(0), 0
    while kills < 20:
        process = start(many_pictures, output, *METRICS)
        if kills % 4:
            wait_for_rows(output, process)
        time.sleep(generator.uniform(0, 0.01 if kills % 4 else 0.3))  # at work, or still starting
        process.kill()
        process.communicate()
        assert not output.exists() or output.read_bytes() == clean
        if process.returncode == 0:  # it finished first: begin anew
            output.with_name("out.csv.checkpoint").unlink()
        kills += process.returncode == -signal.SIGKILL
    finish(start(many_pictures, output, *METRICS))
    assert output.read_bytes() == clean


def test_ctrl_c_keeps_what_is_done(many_pictures, tmp_path, clean):
    output = tmp_path / "out.csv"
    process = start(many_pictures, output, *METRICS, "--workers", "1")
    wait_for_rows(output, process, rows=3)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in finish(process, status=130)
    assert b"0.png" in output.with_name("out.csv.checkpoint").read_bytes()
    finish(start(many_pictures, output, *METRICS))
    assert output.read_bytes() == clean


def test_two_runs_on_one_output_do_not_corrupt_it(many_pictures, tmp_path, clean):
    output = tmp_path / "out.csv"
    first = start(many_pictures, output, *METRICS, "--workers", "1")
    wait_for_rows(output, first)
    first.send_signal(signal.SIGSTOP)
    try:
        assert "Another run" in finish(start(many_pictures, output), status=2)
    finally:
        first.send_signal(signal.SIGCONT)
    finish(first)
    assert output.read_bytes() == clean


def test_a_cluster_that_loses_a_worker_gives_the_clean_table(many_pictures, tmp_path):
    distributed = pytest.importorskip("distributed")
    has_weights = "MSCFAST_ALEXNET_CONV1" in os.environ
    metrics = ["--metrics", "color,edge_density" + ",cnn_sparseness" * has_weights]
    without_weights = {name: value for name, value in os.environ.items() if name != "MSCFAST_ALEXNET_CONV1"}
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    address_file, output = tmp_path / "scheduler.json", tmp_path / "out.csv"

    with ExitStack() as processes:

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *loopback, "--scheduler-file", address_file]
            process = subprocess.Popen(command, env=without_weights, cwd=tmp_path, stderr=subprocess.DEVNULL)
            processes.callback(process.wait)
            processes.callback(process.kill)
            return process

        scheduler = dask("scheduler", "--port", "0")
        workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        wait_until(lambda: address_file.exists() and address_file.read_text().endswith("}"), scheduler)
        address = json.loads(address_file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)

        process = start(many_pictures, output, *metrics, "--scheduler", address)
        wait_for_rows(output, process, rows=5)
        assert process.poll() is None
        workers[0].kill()
        finish(process)

    finish(start(many_pictures, tmp_path / "clean.csv", *metrics))
    assert output.read_bytes() == (tmp_path / "clean.csv").read_bytes()
