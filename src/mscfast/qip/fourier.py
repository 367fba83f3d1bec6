"""The slope of the Fourier spectrum by three methods, and the spectrum's departure from it."""

import math
from functools import lru_cache

import numpy as np

from mscfast import _core
from mscfast.common.checks import Indices, Pixels
from mscfast.qip.planes import Planes, Undefined, Value, Values, defined
from mscfast.qip.spectrum import radial_means

REDIES = ("fourier_slope_redies", "fourier_sigma")
REDIES_SIDE = 1024

_LEVELS = np.arange(256)
_EMPTY_RING = Undefined("the spectrum is empty at some frequency")


def _middle_level(plane: Pixels) -> int:
    """Return a level near the plane's mean, from about 16 × 16 of its pixels."""
    step = max(len(plane) // 16 - 1, 1)
    sample = plane[::step, ::step].tobytes()
    return sum(sample) // len(sample)


def _central_square(pixels: Pixels) -> Pixels:
    """Crop the largest square whose side is a power of two."""
    height, width = pixels.shape[:2]
    side = 1 << min(height, width).bit_length() - 1
    top, left = height // 2 - side // 2, width // 2 - side // 2
    return pixels[top : top + side, left : left + side]


@lru_cache(maxsize=16)
def _bin_edges(low: int, high: int, size: int) -> Indices:
    """Return the toolbox's edges, of which the first or last may round down to one below its limit.

    NumPy's logarithm and power would make that depend on the CPU.
    """
    exponents = np.linspace(math.log10(low), math.log10(high), math.ceil((high - low) / size) + 1)
    return np.array([int(10**exponent) for exponent in exponents.tolist()])


def _redies(planes: Planes) -> tuple[Value, Value]:
    gray, parameters = planes.gray, planes.parameters
    scale = REDIES_SIDE / max(gray.shape)
    resized = np.empty([int(side * scale) for side in gray.shape], np.uint8)
    if not resized.size:
        return (Undefined(f"the picture is too thin to resize to {REDIES_SIDE} pixels"),) * 2
    _core.resize.lanczos(gray, resized)
    fill = round(int(planes.histogram.dot(_LEVELS)) / gray.size)
    low, high = parameters.fourier_cycles_min, parameters.fourier_cycles_max
    edges = _bin_edges(low, high, parameters.fourier_bin_size)
    power = radial_means(resized, int(edges[0]) - 1, high - 1, fill=fill)
    return (_EMPTY_RING, _EMPTY_RING) if power is None else _core.rings.binned_slope(power, edges, low)


def _spehar(gray: Pixels) -> Value:
    height, width = (side - side % 2 for side in gray.shape)
    too_small = Undefined("the picture is too small to fit a line to its spectrum")
    if not height or not width:
        return too_small
    square = gray[:height, :width] if height == width else _central_square(gray[:height, :width])
    count = len(square) // 2
    if count < 3:
        return too_small
    amplitude = radial_means(square, 1, count, fill=_middle_level(square), amplitude=True)
    return (
        _EMPTY_RING
        if amplitude is None
        else defined(_core.rings.log_slope(amplitude, 1, True), too_small.reason)
    )


def _mather(rgb: Pixels) -> Value:
    square = _central_square(rgb)
    side = len(square)
    if side < 128:
        return Undefined("a side is under 128 pixels")
    lightness = np.empty((side, side), np.uint8)
    _core.color.lightness(square, lightness)
    first, last = round(side / 50) - 1, side // 4 - 1
    power = radial_means(lightness, first, last, fill=_middle_level(lightness))
    return _EMPTY_RING if power is None else _core.rings.log_slope(power, first, False) / 2


def compute(planes: Planes) -> Values:
    """Return the family's wanted columns."""
    values: dict[str, Value] = {}
    if planes.wants(*REDIES):
        values.update(zip(REDIES, _redies(planes), strict=True))
    if planes.wants("fourier_slope_spehar"):
        values["fourier_slope_spehar"] = _spehar(planes.gray)
    if planes.wants("fourier_slope_mather"):
        values["fourier_slope_mather"] = _mather(planes.rgb)
    return values
