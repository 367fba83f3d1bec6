"""Finding, checking and downloading the weights, with a stand-in file and a loopback server."""

import hashlib
import math
import os
import pickle
import threading
import warnings
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest

from mscfast import InputError, qip
from mscfast.qip import weights
from tests.qip.support import RANDOM_WEIGHTS, measured, photo


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server that holds the right file, an empty cache, and no variable set."""
    served = tmp_path / "site" / "alexnet" / weights.FILE_NAME
    served.parent.mkdir(parents=True)
    served.write_bytes(pickle.dumps(list(RANDOM_WEIGHTS)))
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served.parent)) as server:
        monkeypatch.setattr(weights, "URL", f"http://127.0.0.1:{server.server_port}/{weights.FILE_NAME}")
        monkeypatch.setattr(weights, "SHA256", hashlib.sha256(served.read_bytes()).hexdigest())
        monkeypatch.setattr(weights, "cache_folder", lambda: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MSCFAST_OFFLINE")
        monkeypatch.delenv(weights.VARIABLE, raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield SimpleNamespace(file=served, requests=requests, cached=tmp_path / "cache" / weights.FILE_NAME)
        server.shutdown()


def assert_found():
    np.testing.assert_array_equal(weights.weights_for("cnn").filters, RANDOM_WEIGHTS.filters)


def test_one_download_fills_the_cache(site):
    assert qip.cnn_statistics(photo(64, 64)) == measured(photo(64, 64), "cnn")
    assert_found()
    assert len(site.requests) == 1
    assert site.cached.read_bytes() == site.file.read_bytes()


def test_the_cache_serves_offline(site, monkeypatch):
    monkeypatch.setenv("MSCFAST_OFFLINE", "1")
    site.cached.parent.mkdir()
    site.file.rename(site.cached)
    assert_found()


def test_a_damaged_cache_is_downloaded_again(site):
    site.cached.parent.mkdir()
    site.cached.write_bytes(b"cut short")
    assert_found()


@pytest.mark.parametrize("up", [0, 1, 2])
def test_the_variable_names_the_file_or_a_folder(site, monkeypatch, up):
    monkeypatch.setenv(weights.VARIABLE, str([site.file, *site.file.parents][up]))
    assert_found()
    assert not site.requests


def test_other_columns_need_no_weights(site):
    assert weights.weights_for(["color", "edges"]) is None
    assert not site.requests


def test_offline_a_default_run_gives_41_columns_and_says_so_once(site, monkeypatch):
    monkeypatch.setenv("MSCFAST_OFFLINE", "1")
    with warnings.catch_warnings(record=True, action="always") as said:
        values, _ = qip.measure(photo(200, 150)), qip.measure(photo(8, 8))
    assert tuple(name for name, value in values.items() if math.isnan(value)) == qip.FAMILIES["cnn"]
    assert values.notes[-1].endswith("the AlexNet weights are missing")
    assert [warning.category for warning in said] == [qip.MissingWeightsWarning]
    assert weights.VARIABLE in str(said[0].message)
    for metrics in "cnn", ["size", "cnn_sparseness"]:
        with pytest.raises(InputError, match=weights.VARIABLE):
            qip.measure(photo(8, 8), metrics)
    assert not site.requests


@pytest.mark.parametrize(("content", "message"), [(None, "failed"), (b"other", "SHA-256")])
def test_a_bad_download_is_tried_once_and_not_kept(site, content, message):
    if content:
        site.file.write_bytes(content)
    else:
        site.file.unlink()
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            weights.weights_for("cnn")
    assert len(site.requests) == 1
    assert not list(site.cached.parent.iterdir())


def test_a_file_with_another_hash_is_never_unpickled(site, monkeypatch, tmp_path):
    class Trace:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    site.file.write_bytes(pickle.dumps(Trace()))
    monkeypatch.setenv(weights.VARIABLE, str(site.file))
    with pytest.raises(InputError, match="SHA-256"):
        weights.weights_for("cnn")
    assert not (tmp_path / "unpickled").exists()
