"""Radial means of a plane's Fourier spectrum."""

import numpy as np

from mscfast import _core
from mscfast.common.checks import Floats, Pixels

_STRIP_PIXELS = 2**17
# The power a pixel, in a ring, under which each precision cannot be trusted. Rounding a photograph to eight
# bits alone leaves 1/12, so only drawn patterns need doubles.
_FLOORS = ((np.float32, 4e-4), (np.float64, 1e-16))


def _transform(plane: Pixels, side: int, fill: int, columns: int, real: type[np.floating]) -> np.ndarray:
    """Return the first columns of the spectrum, over side², of ``plane`` padded to a square with ``fill``.

    With ``fill`` taken off, the padding is zero and its rows need no transform. Where the plane lies in the
    square changes only phases. NumPy keeps to single precision only when it scales the result.
    """
    if plane.shape[0] > plane.shape[1]:  # the transpose has the same rings, and fewer rows to transform
        plane = plane.T
    height, width = plane.shape
    spectrum = np.zeros((side, columns), np.result_type(real, np.complex64))
    strip = np.zeros((min(height, max(_STRIP_PIXELS // side, 16)), side), real)
    for top in range(0, height, len(strip)):
        rows = strip[: height - top]
        np.subtract(plane[top : top + len(rows)], real(fill), out=rows[:, :width])
        spectrum[top : top + len(rows)] = np.fft.rfft(rows, norm="forward")[:, :columns]
    np.fft.fft(spectrum, axis=0, norm="forward", out=spectrum)
    spectrum[0, 0] += fill
    return spectrum.view(real)


def radial_means(
    plane: Pixels, first: int, last: int, *, fill: int, amplitude: bool = False
) -> Floats | None:
    """Return the mean power, or amplitude, in the rings ``first`` to ``last``; None if one holds only noise.

    The plane is padded to a square with ``fill``, which should be near its mean for the best precision.
    """
    side = max(plane.shape)
    means = np.empty(last + 1)
    for real, floor in _FLOORS:
        if real is np.float32 and side.bit_count() == 1:
            _core.rings.of_plane(plane, fill, amplitude, means)
        else:
            spectrum = _transform(plane, side, fill, min(last + 2, side // 2 + 1), real)
            _core.rings.of_spectrum(spectrum, amplitude, means)
            means *= float(side) ** (2 if amplitude else 4)
        rings = means[first:]
        if rings[rings.argmin()] ** (2 if amplitude else 1) > floor * plane.size:
            return rings
    return None
