"""Simulated tables for the forest's tests and benchmarks."""

import numpy as np


def simulated(rows, columns=17, levels=101, seed=0):
    """Correlated attributes, and a response that a few of them explain in part.

    With ``levels``, everything is a slider of that many steps; with None, it is continuous.
    """
    rng = np.random.default_rng(seed)
    z = 0.5 * rng.normal(size=(rows, 1)) + 0.85 * rng.normal(size=(rows, columns))
    a, b, c, d = (z[:, j % columns] for j in range(4))
    y = 0.35 * a + 0.5 * (b > 0.3) + 0.2 * c + 0.15 * a * d + 0.75 * rng.normal(size=rows)
    if levels is None:
        return z, y
    return tuple(np.clip(np.round((0.5 + values / 4) * (levels - 1)), 0, levels - 1) for values in (z, y))


def mixed_kinds(rows, seed=0):
    """Columns for every way of finding a split: constant, binary, sliders, finely stepped, continuous."""
    rng = np.random.default_rng(seed)
    steps = [1, 2, 7, 101, 101, 400, 10**6]
    X = np.column_stack([rng.integers(count, size=rows) / count for count in steps])
    return X, X @ rng.normal(size=len(steps)) + rng.normal(size=rows)
