"""Complexity, anisotropy and self-similarity from a pyramid of histograms of gradient directions."""

import numpy as np

from mscfast.common.checks import Floats, Indices, Pixels
from mscfast.reference.color import to_lab


def integer_planes(rgb: Pixels) -> Floats:
    """Return L, a and b as 3 × H × W whole numbers from 0 to 255."""
    lightness, a, b = np.moveaxis(to_lab(rgb), -1, 0)
    return np.array([np.rint(lightness / 100 * 255), np.trunc(a + 128), np.trunc(b + 128)])


def strongest_gradient(planes: Floats, axis: int) -> Floats:
    """Return the difference of largest magnitude among the planes, the positive one on a tie."""
    differences = np.gradient(planes, axis=axis)
    high, low = differences.max(axis=0), differences.min(axis=0)
    strongest: Floats = np.where(high >= -low, high, low)
    return strongest


def cell_histograms(strength: Floats, direction: Indices, bins: int, cells: int) -> Floats:
    """Sum the strengths by direction within each of cells × cells parts of the picture."""
    rows, columns = ([round(k * side / cells) for k in range(cells + 1)] for side in strength.shape)
    parts = (np.s_[rows[i] : rows[i + 1], columns[j] : columns[j + 1]] for i, j in np.ndindex(cells, cells))
    return np.array([np.bincount(direction[p].ravel(), strength[p].ravel(), bins) for p in parts])


def phog_values(rgb: Pixels, bins: int = 16, angle: int = 360, levels: int = 3) -> dict[str, float]:
    """Return the columns of the family, with equal weights for the levels."""
    planes = integer_planes(rgb)
    gx, gy = strongest_gradient(planes, 2), strongest_gradient(planes, 1)
    strength, gx = np.hypot(gx, gy), np.where(gx == 0, 1e-5, gx)
    degrees = np.degrees(np.arctan2(gy, gx)) + 180 if angle == 360 else np.degrees(np.arctan(gy / gx)) + 90
    width = angle / bins
    direction = np.digitize(degrees, np.arange(1, bins + 1) * width - width / 2) % bins
    pyramid = [cell_histograms(strength, direction, bins, 2**level) for level in range(levels + 1)]
    whole = pyramid[0][0]

    def scaled(histogram: Floats) -> Floats:
        return histogram / (histogram.sum() or 1)

    def score(histogram: Floats, cells: int) -> float:
        ratio = cells * histogram.sum() / whole.sum()
        return float(ratio and np.minimum(scaled(histogram), scaled(whole)).sum() * min(ratio, 1 / ratio))

    medians = [np.median([score(histogram, len(level)) for histogram in level]) for level in pyramid[1:]]
    filled = sum(histogram.any() for level in pyramid for histogram in level)
    return {
        "complexity": strength.mean(),
        "phog_self_similarity": float(np.mean(medians)),
        "anisotropy": float(np.std([scaled(histogram) / filled for histogram in pyramid[-1]])),
    }
