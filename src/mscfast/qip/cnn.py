"""Symmetry, self-similarity and variance of the responses of AlexNet's first layer."""

from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from mscfast import _core
from mscfast.common.checks import Pixels
from mscfast.qip.planes import Planes, Undefined, Values, defined
from mscfast.qip.registry import FAMILIES
from mscfast.qip.weights import Weights

SIDE = 512

_MIRRORS = {"cnn_symmetry_lr": 1, "cnn_symmetry_ud": 2, "cnn_symmetry_lrud": 3}
_SYMMETRY_GRID = 17
_SIMILARITY_GRID = 8


@lru_cache(maxsize=16)
def _taps(size: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Return the pixels and weights of each of 512 samples: a Gaussian blur, then linear interpolation."""
    sigma = max(0.0, (size / SIDE - 1) / 2)
    radius = int(4 * sigma + 0.5)
    blur = np.exp(-0.5 * (np.arange(-radius, radius + 1) / (sigma or 1)) ** 2)
    blur /= blur.sum()
    left, share = np.divmod((np.arange(SIDE)[:, None] + 0.5) * (size / SIDE) - 0.5, 1)
    weights = (1 - share) * np.append(blur, 0) + share * np.append(0, blur)
    period = max(2 * size - 2, 1)
    sources = (left.astype(np.int32) + np.arange(-radius, radius + 2, dtype=np.int32)) % period
    return np.minimum(sources, period - sources), weights.astype(np.float32)


def pooled_maps(rgb: Pixels, weights: Weights, poolings: list[tuple[int, int]]) -> list[NDArray[np.float32]]:
    """Return a patches × filters map for each mirror (0 none, 1 left-right, 2 up-down, 3 both) and grid."""
    borders = [0, *accumulate(grid**2 for _, grid in poolings)]
    maxima = np.zeros((borders[-1], len(weights.bias)), np.float32)
    _core.alexnet.pooled_responses(
        rgb, *_taps(rgb.shape[0]), *_taps(rgb.shape[1]), *weights, np.array(poolings, np.int32), maxima
    )
    return [maxima[start:stop] for start, stop in pairwise(borders)]


def compute(planes: Planes) -> Values:
    """Return the family's wanted columns."""
    if planes.weights is None:
        return dict.fromkeys(FAMILIES["cnn"], Undefined("the AlexNet weights are missing"))
    needs = {  # each column's statistic, and the maps that it takes
        **{
            name: ("symmetry", [(0, _SYMMETRY_GRID), (mirror, _SYMMETRY_GRID)])
            for name, mirror in _MIRRORS.items()
        },
        "cnn_self_similarity": ("similarity", [(0, _SIMILARITY_GRID), (0, 1)]),
        "cnn_sparseness": ("sparseness", [(0, planes.parameters.cnn_sparseness_grid)]),
        "cnn_variability": ("variability", [(0, planes.parameters.cnn_variability_grid)]),
    }
    wanted = {name: need for name, need in needs.items() if planes.wants(name)}
    poolings = sorted({pooling for _, taken in wanted.values() for pooling in taken})
    maps = dict(zip(poolings, pooled_maps(planes.rgb, planes.weights, poolings), strict=True))
    statistic = _core.alexnet.statistic
    return {
        name: defined(statistic(kind, *(maps[key] for key in taken)), "no filter responds in some patch")
        for name, (kind, taken) in wanted.items()
    }
