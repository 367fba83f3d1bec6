"""The test error of a forest, estimated from a pilot with a fifth of its trees."""

from dataclasses import replace
from math import ceil

import numpy as np

from mscfast.common.checks import Floats
from mscfast.forest import RandomForestRegressor
from mscfast.forest.inputs import Singles


def pilot_trees(trees: int) -> int:
    """Return the size of the pilot for a forest of this many trees: an even number, and at least ten."""
    return 2 * max(5, ceil(trees / 10))


def projected_error(pilot: RandomForestRegressor, x: Singles, y: Floats, trees: int) -> float:
    """Estimate the mean squared error that a fitted pilot would have on these rows with ``trees`` trees.

    A forest's error is that of an endless one, plus the variance between trees over their number. The pilot's
    halves give both parts without bias. Its own error would wrong small leaves, whose trees vary most.
    """
    halves = pilot.trees_.roots.reshape(2, -1)
    first, second = (replace(pilot.trees_, roots=roots).predict(x, 1) - y for roots in halves)
    return float(np.mean(first * second + (first - second) ** 2 / 2 * halves.shape[1] / trees))
