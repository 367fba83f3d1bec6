"""Symmetry, self-similarity and variance of the responses of AlexNet's first layer."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from mscfast.common.checks import Floats, Pixels


def prepared(rgb: Pixels) -> Floats:
    """Return the picture as the network takes it: 512 × 512, in B, G, R order, less the training mean."""
    factors = np.divide(rgb.shape, (512, 512, 3))
    blurred = ndimage.gaussian_filter(
        rgb[..., ::-1].astype(float), np.maximum(0, (factors - 1) / 2), mode="mirror"
    )
    resized = ndimage.zoom(blurred, tuple(1 / factors), order=1, mode="mirror", grid_mode=True)
    centred: Floats = resized - np.array([104.00698793, 116.66876762, 122.67891434])
    return centred


def responses(image: Floats, filters: ArrayLike, bias: ArrayLike) -> Floats:
    """Return the 126 × 126 × 96 rectified responses."""
    windows = np.lib.stride_tricks.sliding_window_view(image, (11, 11, 3))[::4, ::4, 0]
    rectified: Floats = np.maximum(np.tensordot(windows, np.asarray(filters), 3) + np.asarray(bias), 0)
    return rectified


def pooled(response: Floats, grid: int) -> Floats:
    """Return each filter's maximum in each of grid × grid patches, a row a patch."""
    size = 126 / grid
    spans = [slice(int(p * size), int(p * size + size)) for p in range(grid)]
    return np.array([response[rows, columns].max(axis=(0, 1)) for rows in spans for columns in spans])


def cnn_values(
    rgb: Pixels, filters: ArrayLike, bias: ArrayLike, sparseness_grid: int = 22, variability_grid: int = 12
) -> dict[str, float]:
    """Return the columns of the family."""
    image = prepared(rgb)
    response = responses(image, filters, bias)

    def shares(grid: int) -> Floats:
        patches = pooled(response, grid)
        return np.asarray(patches / patches.sum(axis=1, keepdims=True))

    def symmetry(*axes: int) -> float:
        a, b = pooled(response, 17), pooled(responses(np.flip(image, axes), filters, bias), 17)
        return float(1 - np.abs(a - b).sum() / np.maximum(a, b).sum())

    return {
        "cnn_symmetry_lr": symmetry(1),
        "cnn_symmetry_ud": symmetry(0),
        "cnn_symmetry_lrud": symmetry(0, 1),
        "cnn_self_similarity": float(np.median(np.minimum(shares(8), shares(1)).sum(axis=1))),
        "cnn_sparseness": float(shares(sparseness_grid).var()),
        "cnn_variability": float(np.median(shares(variability_grid).var(axis=0))),
    }
