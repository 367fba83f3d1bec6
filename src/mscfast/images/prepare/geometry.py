"""Resizing, padding and cropping, to the sizes and pixels of the Aesthetics Toolbox (Redies et al. 2025)."""

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from mscfast import _core
from mscfast.common.checks import Pixels, one_of, whole_number
from mscfast.common.errors import InputError, listing
from mscfast.images.limits import MAX_MEGAPIXELS
from mscfast.images.load import ImageLike, as_picture

Size: TypeAlias = tuple[int, int]

_MAX_PIXELS = MAX_MEGAPIXELS * 10**6


def _scaled(width: int, height: int, old: int, new: int) -> Size:
    """Scale by new / old, rounding down. A side of length ``old`` is spared the error of the division."""
    return (
        new if width == old else int(width * (new / old)),
        new if height == old else int(height * (new / old)),
    )


def _with_area(width: int, height: int, pixels: int) -> Size:
    scale = math.sqrt(pixels / (width * height))
    return round(width * scale), round(height * scale)


RULES: dict[str, Callable[..., Size]] = {
    "longer_side": lambda w, h, n: _scaled(w, h, max(w, h), n),
    "shorter_side": lambda w, h, n: _scaled(w, h, min(w, h), n),
    "width": lambda w, h, n: _scaled(w, h, w, n),
    "height": lambda w, h, n: _scaled(w, h, h, n),
    "size": lambda _w, _h, x, y: (x, y),
    "pixels": _with_area,
    "width_plus_height": lambda w, h, n: _scaled(w, h, w + h, n),
    "display": lambda w, h, x, y: _scaled(w, h, w, x) if x * h < y * w else _scaled(w, h, h, y),
}


def check_rule(rule: Mapping[str, object]) -> tuple[str, list[int]]:
    """Return the name and the numbers of the one way to resize that ``rule`` holds."""
    if len(rule) != 1:
        raise InputError(f"Give one way to resize, out of {listing(rule or RULES)}.")
    [(name, value)] = rule.items()
    if one_of("The way to resize", name, RULES) not in ("size", "display"):
        return name, [whole_number(name, value, high=_MAX_PIXELS)]
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError(f"{name} must be a width and a height, not {value!r}.")
    return name, [whole_number(name, side, high=_MAX_PIXELS) for side in value]


def size_by(rule: Mapping[str, object], width: int, height: int) -> Size:
    """Return the width and height that a rule gives a picture."""
    name, numbers = check_rule(rule)
    new_width, new_height = RULES[name](width, height, *numbers)
    return max(1, new_width), max(1, new_height)


def _check_result(width: int, height: int) -> None:
    if width * height > _MAX_PIXELS:
        raise InputError(
            f"The result, {width:,} × {height:,}, is over the limit of {MAX_MEGAPIXELS} megapixels."
        )


def resize(image: ImageLike, **rule: int | Size) -> Pixels:
    """Resize a picture as Pillow's Lanczos filter does. All rules but ``size`` keep the aspect ratio.

    Parameters
    ----------
    image : path, Pillow image or array
    **rule
        One of ``longer_side``, ``shorter_side``, ``width``, ``height``, ``width_plus_height`` and ``pixels``
        (their count), or a (width, height) as the exact ``size`` or as a ``display`` to fit.

    Returns
    -------
    ndarray
        New uint8 pixels, H × W × 3. A smaller picture is enlarged.

    Raises
    ------
    InputError
        If the picture cannot be read, or an option is out of range.

    Examples
    --------
    >>> resize(np.zeros((200, 301, 3), np.uint8), display=(1920, 1080)).shape
    (1080, 1625, 3)
    """
    rgb = as_picture(image).rgb
    width, height = size_by(rule, rgb.shape[1], rgb.shape[0])
    _check_result(width, height)
    plane, planes = np.empty(rgb.shape[:2], np.uint8), np.empty((3, height, width), np.uint8)
    for channel in range(3):
        _core.pixels.take_channel(rgb, channel, plane)
        _core.resize.lanczos(plane, planes[channel])
    _core.pixels.weave_channels(planes, resized := np.empty((height, width, 3), np.uint8))
    return resized


def _middle(outer: int, inner: int) -> slice:
    start = outer // 2 - inner // 2
    return slice(start, start + inner)


def pad_to_square(image: ImageLike, **rule: int | Size) -> Pixels:
    """Put a picture in the middle of a square of its mean colour, after any `resize` by ``rule``.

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
    >>> pad_to_square(np.array([[0, 30, 90]], np.uint8))[..., 0].tolist()
    [[40, 40, 40], [0, 30, 90], [40, 40, 40]]
    """
    rgb = as_picture(image).rgb
    # NumPy is quick along whole rows, and slow along the three channels of a pixel.
    mean = rgb.sum(axis=0, dtype=np.uint32).sum(axis=0, dtype=np.uint64) / (rgb.size // 3)
    rgb = resize(rgb, **rule) if rule else rgb
    height, width, _ = rgb.shape
    side = max(height, width)
    _check_result(side, side)
    square = np.empty((side, side, 3), np.uint8)
    square[:] = np.tile(np.rint(mean).astype(np.uint8), (side, 1))
    square[_middle(side, height), _middle(side, width)] = rgb
    return square


def center_crop(image: ImageLike, *, power_of_two: bool = False) -> Pixels:
    """Cut the largest square from the middle of a picture, or the largest whose side is a power of two.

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
    >>> center_crop(np.zeros((200, 301, 3), np.uint8), power_of_two=True).shape
    (128, 128, 3)
    """
    rgb = as_picture(image).rgb
    height, width, _ = rgb.shape
    side = 2 ** (min(height, width).bit_length() - 1) if power_of_two else min(height, width)
    return rgb[_middle(height, side), _middle(width, side)].copy()
