"""A table that is rank-coded once, for any number of forests on any of its rows."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast.common.checks import Indices
from mscfast.common.threads import map_chunks
from mscfast.forest.inputs import (
    Column,
    Singles,
    column_index,
    column_names,
    finite_singles,
    one_per_row,
    predictors,
)
from mscfast.forest.stored import Versioned


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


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

    values: Singles
    codes: NDArray[np.uint32]
    levels: Singles
    level_starts: Indices

    def __init__(self, X: ArrayLike, *, workers: int | None = None) -> None:
        values = predictors(X).copy()
        self.names = column_names(X)
        coded = map_chunks(
            lambda start, stop: _code(values[:, start:stop]), values.shape[1], 200_000 // len(values), workers
        )
        codes, levels, counts = (np.concatenate(parts) for parts in zip(*coded, strict=True))
        self._set(values, np.ascontiguousarray(codes.T), levels, counts)

    def _set(self, values: Singles, codes: NDArray[np.uint32], levels: Singles, counts: Indices) -> None:
        self.values, self.codes, self.levels = _frozen(values), _frozen(codes), _frozen(levels)
        self.level_starts = _frozen(np.concatenate([[0], np.cumsum(counts)]))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self.values), self.values.shape[1]

    def __repr__(self) -> str:
        return f"CodedTable({self.shape[0]:,} rows × {self.shape[1]:,} columns)"

    def with_column(self, column: Column, values: ArrayLike) -> Self:
        """Return a table in which one column, given by name or position, has other values.

        Only that column is coded anew.
        """
        j = column_index(column, self.names, self.shape[1])
        new = one_per_row("values", values, self.shape[0])[:, None]
        singles = finite_singles(new, [self.names[j] if self.names else j])
        new_codes, new_levels, new_count = _code(singles)
        all_values, codes, counts = self.values.copy(), self.codes.copy(), np.diff(self.level_starts)
        all_values[:, j], codes[:, j], counts[j] = singles[:, 0], new_codes[0], new_count[0]
        before, _, after = np.split(self.levels, self.level_starts[j : j + 2])
        table = copy.copy(self)
        table._set(all_values, codes, np.concatenate([before, new_levels, after]), counts)
        return table


def _code(values: Singles) -> tuple[NDArray[np.uint32], Singles, Indices]:
    """Return the codes (columns × rows), the levels end to end, and each column's number of levels."""
    columns = np.ascontiguousarray(values.T) + np.float32(0)  # minus zero becomes zero
    order = np.argsort(columns, axis=1)
    ascending = np.take_along_axis(columns, order, axis=1)
    is_new = np.ones(columns.shape, bool)
    is_new[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    codes = np.empty(columns.shape, np.uint32)
    np.put_along_axis(codes, order, np.cumsum(is_new, axis=1, dtype=np.uint32) - 1, axis=1)
    return codes, ascending[is_new], is_new.sum(axis=1)
