"""Random numbers that a stored recipe can rely on. NumPy's generators may change between its releases."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from mscfast import _core


class Purpose(IntEnum):
    """The streams of one seed. Their numbers are part of the recipe format."""

    PHASE = 0
    NOISE = 1
    AXES = 2
    PALETTE = 3
    ORDER = 4
    RECIPES = 5
    SEEDS = 6


def draws(seed: int, purpose: Purpose, count: int) -> NDArray[np.uint64]:
    """Return the first 64-bit words of a stream."""
    words = np.empty(count, np.uint64)
    _core.scramble.draw(seed, purpose, words)
    return words


def key_for(seed: int, purpose: Purpose) -> int:
    """Return the key of a kernel that opens many streams."""
    return int(draws(seed, purpose, 1)[0])


def signed_bytes(purpose: Purpose, rows: int, columns: int) -> NDArray[np.int64]:
    """Return a fixed table of odd numbers from -255 to 255."""
    return 2 * (draws(0, purpose, rows * columns) >> 56).astype(np.int64).reshape(rows, columns) - 255
