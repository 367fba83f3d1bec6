"""Complexity, anisotropy and self-similarity, from a pyramid of histograms of gradient directions."""

import math
from functools import lru_cache

import numpy as np

from mscfast import _core
from mscfast.common.checks import Pixels
from mscfast.qip.color_scan import scan_colors
from mscfast.qip.planes import Planes, Undefined, Values, defined
from mscfast.qip.registry import FAMILIES


@lru_cache(maxsize=4)
def _bin_table(bins: int, angle: int) -> Pixels:
    """Return the bin of every gradient that 8-bit planes can have, at [510 + 2 gy, 510 + 2 gx]."""
    steps = np.arange(-510, 511) / 2
    gx = np.where(steps == 0, 1e-5, steps)
    # Written so that a diagonal on a border falls to the same side as in the toolbox.
    borders = np.arange(1, bins + 1) * (angle / bins) - angle / bins / 2
    table = np.empty((len(steps), len(steps)), np.uint8)
    for top in range(0, len(steps), 32):
        gy = steps[top : top + 32, None]
        degrees = np.degrees(np.arctan2(gy, gx) if angle == 360 else np.arctan(gy / gx)) + angle / 2
        table[top : top + 32] = np.searchsorted(borders, degrees, "right") % bins
    return table


def _resized(rgb: Pixels, size: tuple[int, int]) -> Pixels:
    """Resize as scikit-image's cubic ``resize`` does, to its last bit, since the result is truncated."""
    from scipy import ndimage

    factors = np.divide(rgb.shape, (*size, 3))
    image = rgb * (1 / 255)
    low, high = image.min(), image.max()
    ndimage.gaussian_filter(image, np.maximum(0, (factors - 1) / 2), mode="mirror", output=image)
    ndimage.spline_filter(image, output=image)  # in place, where zoom would make a second copy
    zoomed = ndimage.zoom(image, tuple(1 / factors), mode="mirror", prefilter=False, grid_mode=True)
    return np.asarray(np.clip(zoomed, low, high) * 255).astype(np.uint8)


def compute(planes: Planes) -> Values:
    """Return the family's columns."""
    parameters, pixels = planes.parameters, planes.parameters.phog_pixels
    scale = 1 if pixels is None else math.sqrt(pixels / (planes.height * planes.width))
    height, width = round(planes.height * scale), round(planes.width * scale)
    if min(height, width) < 2:
        return dict.fromkeys(FAMILIES["phog"], Undefined("a side is under 2 pixels"))
    if pixels is None:
        lab = planes.colors.lab
    else:
        lab = scan_colors(_resized(planes.rgb, (height, width)), lab=True).lab
    assert lab is not None
    bins = parameters.phog_bins
    total, similarity, anisotropy = _core.gradients.measure(
        lab, _bin_table(bins, parameters.phog_angle), bins, np.array(parameters.phog_weights, float)
    )
    flat = "the picture has no gradients"
    return {
        "complexity": total / (height * width),
        "phog_self_similarity": defined(similarity, flat),
        "anisotropy": defined(anisotropy, flat),
    }
