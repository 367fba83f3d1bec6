"""Iterative distribution transfer (Pitié, Kokaram and Dahyot 2007).

Two clouds of colours have the same distribution if they have it along every direction. So: match the
histograms along three perpendicular axes, turn the axes, and repeat. The arithmetic is in single precision
and in the kernel's order, since a difference in the last bit would grow with each round.
"""

import numpy as np
from numpy.typing import NDArray

BINS = 2048  # a quarter of a level each, centred on mid-grey
SAMPLE = 2**14


def _turned(points: NDArray[np.float32], turn: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.array([row[0] * points[0] + row[1] * points[1] + row[2] * points[2] for row in turn])


def _bins(values: NDArray[np.float32]) -> NDArray[np.intp]:
    return np.clip((values + (BINS / 2 + 0.5)).astype(np.intp), 0, BINS - 1)


def _sample(count: int) -> NDArray[np.int64]:
    """Return the places of the pixels that are counted: all, or some in steps of the golden ratio."""
    places = np.arange(min(count, SAMPLE), dtype=np.int64)
    return places if count <= SAMPLE else (places * 0x9E3779B9 % 2**32 * count) >> 32


def _shifts(ours: NDArray[np.intp], theirs: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return how far each bin must move for the histogram of our bins to become that of theirs."""
    counts = np.bincount(ours, minlength=BINS)
    # Shares are cross-multiplied to stay whole numbers.
    middles = (2 * np.cumsum(counts) - counts) * len(theirs)
    reached = 2 * np.cumsum(np.bincount(theirs, minlength=BINS)) * len(ours)
    return np.asarray(np.searchsorted(reached, np.maximum(middles, 1)) - np.arange(BINS), np.float32)


def transfer(
    rgb: NDArray[np.uint8], palette: NDArray[np.uint8], turns: NDArray[np.float32], amount: float = 1
) -> NDArray[np.uint8]:
    """Move a picture's colours ``amount`` of the way to the distribution of n x 3 others."""
    levels = rgb.reshape(-1, 3).T.astype(np.float32, order="C")
    ours, theirs = 4 * levels - 510, 4 * palette.T.astype(np.float32) - 510
    sample = _sample(ours.shape[1])
    for turn in turns:
        ours, theirs = _turned(ours, turn), _turned(theirs, turn)
        for axis in range(3):
            bins = _bins(ours[axis])
            ours[axis] += _shifts(bins[sample], _bins(theirs[axis]))[bins]
    result = levels + amount * ((ours + 510) / 4 - levels)
    return np.clip(result + 0.5, 0, 255).astype(np.uint8).T.reshape(rgb.shape)
