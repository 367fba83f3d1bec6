"""The rating server under simulated raters on loopback. Raters and server share the machine's cores."""

import asyncio
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from benchmarks.conftest import long_running
from benchmarks.simulations.collect_study import fill, write_set
from tests.app.running import chromium
from tests.collect.browsing import at_trial, begin, visiting
from tests.collect.load import Load, more_answers
from tests.collect.serving import serving

RATERS = 500
ANSWERS = 12_000  # a session of 24 trials for each rater, so that joining has its true share
FLAT_OUT = f"{ANSWERS:,} answers from {RATERS} raters who never pause"

# From each answer to the frame after the one that has the next picture, less the pause.
WATCH = """() => {
    window.delays = [];
    let answered;
    addEventListener("keydown", event => (answered = event.timeStamp));
    new MutationObserver(() => {
        if (document.querySelector("#stage img")) {
            requestAnimationFrame(() => delays.push(performance.now() - answered - 250));
        }
    }).observe(document.getElementById("stage"), { childList: true });
}"""


@pytest.fixture(scope="module")
def large_set(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("collect") / "set")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Pictures of the MSC set's usual size."""
    folder, photo = tmp_path_factory.mktemp("photos"), load_sample_image("china.jpg")
    for number in range(40):
        Image.fromarray(np.roll(photo, number, 1)).resize((800, 533)).save(
            folder / f"{number}.jpg", quality=95
        )
    return folder


def rate(port, answers=ANSWERS, **manner):
    """Return the seconds that these answers took, and those that each waited."""
    load, start = Load(port, RATERS, **manner), time.perf_counter()
    asyncio.run(load.run(more_answers(load, answers - RATERS)))
    return (time.perf_counter() - start) * answers / len(load.seconds), load.seconds


def time_flat_out(timed, side, port, target=None):
    def note(result):
        return f"{ANSWERS / result[0]:,.0f} a second; 99% within {1000 * np.quantile(result[1], 0.99):.0f} ms"

    timed(
        FLAT_OUT,
        side,
        lambda: rate(port),
        rounds=1,
        target=target,
        seconds=lambda result: result[0],
        note=note,
    )


def test_throughput(timed, large_set, tmp_path):
    with serving(large_set, "-o", tmp_path) as server:
        time_flat_out(timed, "mscfast", server.port)


@pytest.mark.parametrize(
    ("synchronous", "side"), [("FULL", "bare route"), ("NORMAL", "bare route, no fsync")]
)
def test_throughput_of_a_bare_route(timed, tmp_path, synchronous, side):
    command = [
        sys.executable,
        Path(__file__).with_name("bare_route.py"),
        tmp_path / "rows.sqlite",
        synchronous,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as peer:
        try:
            time_flat_out(timed, side, int(peer.stdout.readline()), 0.5 if synchronous == "FULL" else None)
        finally:
            peer.terminate()


@long_running
def test_throughput_with_a_million_ratings_stored(timed, large_set, tmp_path):
    fill(large_set, tmp_path)
    settings = tmp_path / "study.toml"
    settings.write_text(settings.read_text("utf-8").replace("picture = 100", "picture = 200"), "utf-8")
    with serving(large_set, "-o", tmp_path) as server:
        time_flat_out(timed, "mscfast, a million ratings stored", server.port)


def test_waiting_time(timed, photos, tmp_path):
    with serving(photos, "-o", tmp_path, "--ratings-per-picture", 10_000) as server:
        timed(
            f"an answer's wait, 99th percentile: {RATERS} raters, a picture a second each",
            "mscfast",
            lambda: rate(server.port, 5000, think=1, pictures=True),
            rounds=1,
            limit=0.1,
            seconds=lambda result: np.quantile(result[1], 0.99),
        )


def test_next_picture(timed, photos, tmp_path):
    def delays(page):
        begin(page)
        page.evaluate(WATCH)
        for number in range(2, 21):
            page.wait_for_timeout(100)
            page.keyboard.press("3")
            at_trial(page, number)
        return np.array(page.evaluate("delays")) / 1000

    with (
        chromium() as browser,
        serving(photos, "-o", tmp_path, "--training", 0, "--per-rater", 20) as server,
        visiting(browser, server.address) as page,
    ):
        timed(
            "from the pause's end to the next picture in Chromium, slowest of 19",
            "mscfast",
            lambda: delays(page),
            rounds=1,
            limit=0.05,
            seconds=np.max,
            note=lambda result: f"median {1000 * np.median(result):.0f} ms",
        )
