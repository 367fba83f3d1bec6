"""The real command on a free loopback port, and the system's Chromium."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def running_app(*arguments, command="app"):
    """Yield the link that ``mscfast app``, or another command that serves a page, prints."""
    command = [sys.executable, "-m", "mscfast", command, "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\d+/\S*", said)):
                line = process.stderr.readline()
                assert line, f"The app ended early: {said}"
                said += line
            yield address[0]
        finally:
            process.terminate()


@contextmanager
def chromium():
    """Yield a browser. Without one, skip the test, or fail it if MSCFAST_REQUIRE_BROWSER is 1."""
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        give_up = pytest.fail if os.environ.get("MSCFAST_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up(f"no browser: none of {', '.join(names)} is on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
