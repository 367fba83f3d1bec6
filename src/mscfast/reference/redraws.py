"""Conditional redraws: predict every redrawn copy of every row, and average."""

from collections.abc import Callable, Sequence

import numpy as np

from mscfast.common.checks import Floats, Indices


def mean_changes(
    predict: Callable[[Floats], Floats],
    X: Floats,
    expected: Floats,
    residuals: Floats,
    groups: Sequence[Indices],
    pool_of: Indices,
) -> Floats:
    """Return, as rows × groups, the mean change in a row's prediction when a group of columns is redrawn.

    A redraw is the row's ``expected`` values plus the ``residuals`` of a row in the same pool.
    """
    changes = np.empty((len(X), len(groups)))
    for row, group in np.ndindex(changes.shape):
        columns, donors = groups[group], np.flatnonzero(pool_of[:, group] == pool_of[row, group])
        copies = np.tile(X[row], (len(donors), 1))
        copies[:, columns] = expected[row, columns] + residuals[np.ix_(donors, columns)]
        changes[row, group] = predict(copies).mean() - predict(X[[row]])[0]
    return changes
