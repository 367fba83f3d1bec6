"""Maps from each colour to another: affine in CIELAB, or linear in RGB."""

import numpy as np
from numpy.typing import NDArray

_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_XYZ = _XYZ / _XYZ.sum(axis=1, keepdims=True)  # sRGB's own white is the reference, so a grey has no chroma
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])


def _levels(values: NDArray[np.float64]) -> NDArray[np.uint8]:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


def map_lab(rgb: NDArray[np.uint8], affine: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Move each colour by a 3 x 4 map of (L*, a*, b*, 1), and clip the result to sRGB."""
    level = rgb / 255
    xyz = np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92) @ _TO_XYZ.T
    lab = (np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116) - 16 / 116) @ _TO_LAB.T

    lab = lab @ affine[:, :3].T + affine[:, 3]

    f = lab @ np.linalg.inv(_TO_LAB).T + 16 / 116
    f[..., 2] = np.maximum(f[..., 2], 0)  # as scikit-image does
    xyz = np.where(f > 0.2068966, f**3, (f - 16 / 116) / 7.787)
    light = np.clip(xyz @ np.linalg.inv(_TO_XYZ).T, 0, 1)
    return _levels(255 * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light))


def mix_channels(rgb: NDArray[np.uint8], matrix: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Multiply each colour by a 3 x 3 matrix, whose entries are rounded to 65,536ths."""
    return _levels(rgb @ (np.rint(matrix * 2**16) / 2**16).T)
