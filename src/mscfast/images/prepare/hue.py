"""Rotating hue."""

import math

import numpy as np

from mscfast.common.checks import Pixels, real_number
from mscfast.images.load import ImageLike, as_picture
from mscfast.images.recolour import map_lab


def rotate_hue(image: ImageLike, degrees: float, *, workers: int | None = None) -> Pixels:
    """Turn each colour about CIELAB's grey axis, from red towards yellow, and clip the result to sRGB.

    Levels are rounded, where the Aesthetics Toolbox (Redies et al. 2025) cuts their fractions off.

    Returns
    -------
    numpy.ndarray
        H × W × 3, uint8.

    Raises
    ------
    InputError
        If the picture cannot be read, or an option is out of range.

    Examples
    --------
    >>> rotate_hue(np.array([[[170, 110, 110], [90, 90, 90]]], np.uint8), 180).tolist()
    [[[52, 138, 142], [90, 90, 90]]]
    """
    angle = math.radians(real_number("degrees", degrees))
    cosine, sine = math.cos(angle), math.sin(angle)
    affine = np.array([[1, 0, 0, 0], [0, cosine, -sine, 0], [0, sine, cosine, 0]])
    return map_lab(as_picture(image).rgb, affine, workers)
