"""Balance, the centre of mass, mirror symmetry and homogeneity.

They weigh ink: darkness on a mostly light picture, and lightness on a mostly dark one.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mscfast import _core
from mscfast.common.checks import Pixels
from mscfast.qip.planes import Planes, Undefined, Value, Values, entropy

Sums: TypeAlias = NDArray[np.int64]

_CENTRE = ("dcm_distance", "dcm_x", "dcm_y")


def otsu(histogram: Sums) -> int:
    """Return Otsu's threshold of 256 counts. Class sizes are single precision, as in scikit-image."""
    used = np.flatnonzero(histogram)
    if len(used) == 1:
        return int(used[0])
    levels = np.arange(used[0], used[-1] + 1)
    counts = histogram[levels].astype(np.float32)
    mass = counts * levels
    below, above = counts.cumsum()[:-1], counts[::-1].cumsum()[-2::-1]
    gap = mass.cumsum()[:-1] / below - mass[::-1].cumsum()[-2::-1] / above
    return int(levels[np.argmax(below * above * gap**2)])


def _line_sums(gray: Pixels, inverted: bool, above: int = -1) -> tuple[Sums, Sums]:
    rows, columns = (np.empty(side, np.int64) for side in gray.shape)
    _core.balance.line_sums(gray, inverted, above, rows, columns)
    return rows, columns


def _imbalance(sums: Sums, first: int, last: int, outer_first: int, outer_last: int) -> int:
    """Weigh the ``first`` lines against the ``last``, and the outer ones against the rest."""
    ends = np.concatenate([[0], sums.cumsum()])
    total = ends[-1]
    outer = ends[outer_first] + total - ends[-1 - outer_last]
    return int(abs(ends[first] - (total - ends[-1 - last])) + abs(total - 2 * outer))


def _balance(gray: Pixels, inverted: bool) -> float:
    height, width = gray.shape
    falling, rising = np.empty((2, height + width - 1), np.int64)
    _core.balance.diagonal_sums(gray, inverted, falling, rising)
    terms = sum(
        _imbalance(sums, len(sums) // 2, len(sums) // 2, len(sums) // 4, len(sums) // 4)
        for sums in _line_sums(gray, inverted)
    )
    # Turned anticlockwise, the picture's falling diagonals are its rising ones, and its sides swap.
    for sums, (rows, columns) in ((falling, (height, width)), (rising, (width, height))):
        terms += _imbalance(
            sums, rows - 1, columns - 1, int(rows / math.sqrt(2)), int(columns / math.sqrt(2))
        )
    return 100 * terms / 8 / (int(falling.sum()) or 1)


def _centre_of_mass(gray: Pixels, inverted: bool) -> tuple[Value, Value, Value]:
    rows, columns = _line_sums(gray, inverted)
    total = int(rows.sum())
    if not total:
        return (Undefined("the picture is all black or all white"),) * 3
    y, x = (
        0.5 - (round(float((sums * np.arange(len(sums), dtype=float)).sum()) / total) + 1) / len(sums)
        for sums in (rows, columns)
    )
    return 200 * math.hypot(x, y), x, y


def _mirror_symmetry(gray: Pixels, dark: int) -> Value:
    height, width = gray.shape
    if min(height, width) < 4:
        return Undefined("a side is under 4 pixels")
    rows, columns = (np.empty(side // 2, np.int64) for side in gray.shape)
    _core.balance.mirror_counts(gray, dark, rows, columns)
    scores = [
        2
        / (3 * length * len(counts))
        * float((counts * (1 + np.arange(len(counts)) / (len(counts) - 1))).sum())
        for counts, length in ((rows, width), (columns, height))
    ]
    if height == width:
        scores += [4 / (3 * width * (width - 1)) * s for s in _core.balance.diagonal_scores(gray, dark)]
    return 100 * sum(scores) / len(scores)


def _homogeneity(gray: Pixels, inverted: bool, histogram: Sums) -> Value:
    if min(gray.shape) < 10:
        return Undefined("a side is under 10 pixels")
    counts = _line_sums(gray, inverted, above=otsu(histogram[::-1] if inverted else histogram))
    if not counts[0].any():
        return Undefined("the picture has one grey level")
    strips = (np.add.reduceat(sums, np.arange(10) * (len(sums) // 10)) for sums in counts)
    return 50 * sum(map(entropy, strips)) / math.log2(10)


def compute(planes: Planes) -> Values:
    """Return the family's wanted columns."""
    gray = planes.gray
    histogram = np.empty(256, np.int64)
    _core.balance.histogram(gray, histogram)
    dark, light = int(histogram[:128].sum()), int(histogram[128:].sum())
    inverted = dark <= light + int(histogram[127])
    values: dict[str, Value] = {}
    if planes.wants("balance"):
        values["balance"] = _balance(gray, inverted)
    if planes.wants(*_CENTRE):
        values.update(zip(_CENTRE, _centre_of_mass(gray, dark <= light), strict=True))
    if planes.wants("mirror_symmetry"):
        values["mirror_symmetry"] = _mirror_symmetry(gray, otsu(histogram))
    if planes.wants("homogeneity"):
        values["homogeneity"] = _homogeneity(gray, inverted, histogram)
    return values
