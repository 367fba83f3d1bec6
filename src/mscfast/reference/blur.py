"""Gaussian blurring and unsharp masking, by plain convolution. The kernel's recursion approximates this."""

import math

import numpy as np
from numpy.typing import NDArray


def blur(rgb: NDArray[np.uint8], sigma: float, detail: float = 0) -> NDArray[np.uint8]:
    """Return ``blurred + detail * (rgb - blurred)``. The picture goes on beyond its edges as it is there."""
    reach = math.ceil(5 * sigma)
    offsets = np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 * (offsets / sigma) ** 2)
    blurred = rgb.astype(np.float64)
    for axis in (0, 1):
        places = np.arange(rgb.shape[axis])
        total = np.zeros(rgb.shape)
        for offset, weight in zip(offsets, weights / weights.sum(), strict=True):
            total += weight * blurred.take(places + offset, axis, mode="clip")
        blurred = total
    result: NDArray[np.uint8] = np.clip(blurred + detail * (rgb - blurred) + 0.5, 0, 255).astype(np.uint8)
    return result
