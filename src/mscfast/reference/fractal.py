"""The two box-counting dimensions."""

import math

import numpy as np
from PIL import Image

from mscfast.common.checks import Pixels


def fractal_dimension_2d(gray: Pixels) -> float:
    """Count, at each halving of the picture, the 2 × 2 blocks that are partly marked."""
    side = min(gray.shape)
    square = np.asarray(Image.fromarray(gray).resize((side, side), Image.Resampling.BICUBIC))
    marked, records = square < square.mean(), []
    while side > 6:
        records.append((side, marked.sum()))
        side //= 2
        marks = marked[: 2 * side, : 2 * side].reshape(side, 2, side, 2).sum(axis=(1, 3))
        marked = (marks > 0) & (marks < 4)
    sides, counts = np.log(records[1:]).T
    return float(np.polyfit(sides, counts, 1)[0])


def fractal_dimension_3d(gray: Pixels) -> float:
    """Count the boxes of each size that cover the surface whose height is the grey level."""
    exponent = int(math.log2(min(gray.shape)))
    side = 2**exponent
    top, left = (round((length - side) / 2) for length in gray.shape)
    square = gray[top : top + side, left : left + side].astype(int)
    smallest = largest = 2 ** math.ceil(exponent / 3)
    while math.ceil(side / largest) != math.ceil(side / (largest - 1)):
        largest += 1
    boxes = np.arange(smallest, largest + 1, 2)
    counts = [
        sum(
            math.ceil(np.ptp(square[y : y + box, x : x + box]) * side / box) or 1
            for y in range(0, side - box - 1, box)
            for x in range(0, side - box, box - 1)
        )
        for box in boxes
    ]
    return float(np.polyfit(np.log(1 / boxes), np.log(counts), 1)[0])


def fractal_values(gray: Pixels) -> dict[str, float]:
    """Return the columns of the family."""
    return {
        "fractal_dimension_2d": fractal_dimension_2d(gray),
        "fractal_dimension_3d": fractal_dimension_3d(gray),
    }
