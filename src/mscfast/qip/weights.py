"""The first layer of BVLC AlexNet, which is not ours to ship: found, or downloaded once, and checked."""

import hashlib
import io
import os
import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mscfast.common.errors import InputError
from mscfast.common.offline import is_offline
from mscfast.common.outputs import check_writable
from mscfast.qip.registry import FAMILIES, Metrics, select

VARIABLE = "MSCFAST_ALEXNET_CONV1"
FILE_NAME = "bvlc_alexnet_conv1.npy"
URL = (
    "https://raw.githubusercontent.com/RBartho/Aesthetics-Toolbox/"
    f"005e03656115ed907365798e65bb87ffaed8e695/AT/{FILE_NAME}"
)
SHA256 = "d0d7ca965fba18a27135a6fd0ad86abc39b591abc2e400f63dc0dd0e7e6a70f0"
TIMEOUT_SECONDS = 5
_MOST_BYTES = 2**20


class Weights(NamedTuple):
    """The 11 × 11 × 3 × 96 filters, by y, x, channel (B, G, R) and filter, and their biases."""

    filters: NDArray[np.float32]
    bias: NDArray[np.float32]


class MissingWeightsWarning(UserWarning):
    """The cnn columns are left empty, for want of the AlexNet weights."""


def cache_folder() -> Path:
    """Return the folder that a download goes to."""
    from platformdirs import user_cache_path

    return user_cache_path("mscfast")


@cache
def _load(path: Path) -> Weights:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror})") from error
    # The file is a pickle, which could run anything: only the very bytes that were checked are loaded.
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise InputError(f"{path} is not the right file (its SHA-256 differs)")
    arrays = np.load(io.BytesIO(content), allow_pickle=True, encoding="latin1")
    return Weights(*(np.ascontiguousarray(array, np.float32) for array in arrays))


@cache
def _download(url: str, folder: Path) -> str | None:
    """Try once in this process, and return what went wrong, if anything."""
    import pooch

    try:
        check_writable(folder / FILE_NAME)
    except InputError as error:
        return f"the download has no place: {str(error).rstrip('.')}"
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        pooch.retrieve(url, f"sha256:{SHA256}", FILE_NAME, folder, downloader=downloader)
    except ValueError:
        return "the download is not the right file (its SHA-256 differs)"
    except OSError as error:
        return f"the download to {folder} failed ({type(error).__name__})"
    return None


def _find() -> Weights:
    if named := os.environ.get(VARIABLE):
        path = Path(named).expanduser().absolute()
        inside = (path / FILE_NAME, path / "alexnet" / FILE_NAME)
        return _load(next(filter(os.path.isfile, inside), inside[0]) if os.path.isdir(path) else path)  # noqa: PTH112
    path = cache_folder() / FILE_NAME
    try:
        return _load(path)
    except InputError as error:
        if is_offline():
            raise InputError(f"{error}, and MSCFAST_OFFLINE forbids a download") from error
    if fault := _download(URL, path.parent):
        raise InputError(fault)
    return _load(path)


@cache
def _warn_once(message: str) -> None:
    warnings.warn(message, MissingWeightsWarning, stacklevel=1)


def weights_for(metrics: Metrics) -> Weights | None:
    """Return the weights if ``metrics`` needs them.

    When they cannot be had, the default of all columns gets None and one `MissingWeightsWarning`, and a
    request that names the cnn family or a column of it gets an `InputError`.
    """
    if set(select(metrics)).isdisjoint(FAMILIES["cnn"]):
        return None
    try:
        return _find()
    except InputError as error:
        advice = f"need AlexNet's first layer, but {error}. Download {URL} and set {VARIABLE} to its path."
        if metrics is not None:
            raise InputError(f"The cnn columns {advice}") from error
    _warn_once(f"The six cnn columns are left empty. They {advice}")
    return None
