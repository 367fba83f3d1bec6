"""The slope of the Fourier spectrum by three methods, and the spectrum's departure from it."""

import math
from functools import lru_cache

import numpy as np

from mscfast import _core
from mscfast.common.checks import Floats, Indices, Pixels
from mscfast.qip.parameters import Parameters
from mscfast.qip.planes import Planes, Undefined, Value, Values
from mscfast.qip.spectrum import radial_means

REDIES = ("fourier_slope_redies", "fourier_sigma")
REDIES_SIDE = 1024

_EMPTY_RING = Undefined("the spectrum is empty at some frequency")


def _fit(x: Floats, y: Floats) -> tuple[float, Floats]:
    """Return the least-squares slope and the residuals."""
    x, y = x - x.mean(), y - y.mean()
    slope = float((x * y).sum() / (x * x).sum())
    return slope, y - slope * x


def _middle_level(plane: Pixels) -> int:
    return int(plane[::8, ::8].mean())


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


def _redies(gray: Pixels, parameters: Parameters) -> tuple[Value, Value]:
    scale = REDIES_SIDE / max(gray.shape)
    resized = np.empty([int(side * scale) for side in gray.shape], np.uint8)
    if not resized.size:
        return (Undefined(f"the picture is too thin to resize to {REDIES_SIDE} pixels"),) * 2
    _core.resize.lanczos(gray, resized)
    histogram = np.empty(256, np.int64)
    _core.balance.histogram(gray, histogram)
    fill = round(int(histogram @ np.arange(256)) / gray.size)
    low, high = parameters.fourier_cycles_min, parameters.fourier_cycles_max
    # The rings are the same for the transpose, which has fewer rows to transform.
    wide = resized if resized.shape[0] <= resized.shape[1] else resized.T
    edges = _bin_edges(low, high, parameters.fourier_bin_size)
    first = int(edges[0])
    power = radial_means(wide, first - 1, high - 1, fill=fill)
    if power is None:
        return _EMPTY_RING, _EMPTY_RING
    starts, ends = edges[:-1] - first, edges[1:] - first
    # A bin includes both ends. For one that starts where it ends, reduceat gives that one value.
    sums = np.add.reduceat(power, edges - first)[:-1] * (ends > starts) + power[ends]
    slope, _ = _fit(np.log10((edges[:-1] + edges[1:]) / 2), np.log10(sums / (ends - starts + 1)))
    residuals = np.log10(power[low - first :]) - slope * np.log10(np.arange(low, high + 1))
    return slope, float(np.var(residuals))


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
    if amplitude is None:
        return _EMPTY_RING
    radii = np.arange(1.0, count + 1)
    squares = _fit(radii, amplitude)[1] ** 2
    spread = (radii - radii.mean()) ** 2
    leverage = 1 / count + spread / spread.sum()
    # Cook's distance is at most 4 / count.
    kept = squares * leverage * count <= 8 * squares.sum() / (count - 2) * (1 - leverage) ** 2
    return _fit(np.log(radii[kept]), np.log(amplitude[kept]))[0] if kept.sum() > 1 else too_small


def _mather(rgb: Pixels) -> Value:
    square = _central_square(rgb)
    side = len(square)
    if side < 128:
        return Undefined("a side is under 128 pixels")
    lightness = np.empty((side, side), np.uint8)
    _core.color.lightness(square, lightness)
    first, last = round(side / 50) - 1, side // 4 - 1
    power = radial_means(lightness, first, last, fill=_middle_level(lightness))
    return _EMPTY_RING if power is None else _fit(np.log(np.arange(first, last + 1)), np.log(power))[0] / 2


def compute(planes: Planes) -> Values:
    """Return the family's wanted columns."""
    values: dict[str, Value] = {}
    if planes.wants(*REDIES):
        values.update(zip(REDIES, _redies(planes.gray, planes.parameters), strict=True))
    if planes.wants("fourier_slope_spehar"):
        values["fourier_slope_spehar"] = _spehar(planes.gray)
    if planes.wants("fourier_slope_mather"):
        values["fourier_slope_mather"] = _mather(planes.rgb)
    return values
