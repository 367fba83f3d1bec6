"""A table that is rank-coded once, for any number of forests on any of its rows."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast import _core
from mscfast.common.checks import Indices, whole_number
from mscfast.common.threads import map_chunks
from mscfast.forest.inputs import Singles, column_names, predictors
from mscfast.forest.pickles import Versioned

MAX_CELLS = 4_000_000_000


class CodedTable(Versioned):
    """Predictors with each value replaced by its rank among the distinct values of its column.

    Coding is the only sorting that a forest needs. Give the table to `RandomForestRegressor.fit_coded` to fit
    on some of its rows. A table never changes, so threads can share it.

    Parameters
    ----------
    X : array or DataFrame, rows × columns
        Finite numbers. They are copied and rounded to float32, as scikit-learn's trees do.
    workers : int, optional
        Threads for a large table. By default, every CPU.

    Attributes
    ----------
    values : float32 array, rows × columns
    names : tuple of str, or None
        A DataFrame's column names.
    codes : uint32 array, rows × columns
    levels, level_starts : arrays
        Column ``j`` has the distinct values ``levels[level_starts[j]:level_starts[j + 1]]``, ascending.

    Examples
    --------
    >>> CodedTable([[0.5, 7], [0.1, 7], [0.9, 3]]).codes.tolist()
    [[1, 1], [0, 1], [2, 0]]
    """

    def __init__(self, X: ArrayLike, *, workers: int | None = None) -> None:
        values = predictors(X)
        whole_number("The number of cells in X", values.size, high=MAX_CELLS)
        self.names = column_names(X)
        self.values: Singles = values.copy()
        coded = map_chunks(
            lambda start, stop: _core.forest_codes.code_columns(self.values[:, start:stop]),
            values.shape[1],
            100_000 // len(values),
            workers,
        )
        codes, levels, counts = (np.concatenate(parts) for parts in zip(*coded, strict=True))
        self.codes: NDArray[np.uint32] = np.ascontiguousarray(codes.T)
        self.levels: Singles = levels
        self.level_starts: Indices = np.concatenate([[0], np.cumsum(counts)])
        for array in (self.values, self.codes, self.levels, self.level_starts):
            array.flags.writeable = False

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self.values), self.values.shape[1]

    def __repr__(self) -> str:
        return f"CodedTable({self.shape[0]:,} rows × {self.shape[1]:,} columns)"
