"""Sorting each column once, into the forms that the kernels read."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mscfast import _core
from mscfast.common.checks import Floats, Indices
from mscfast.common.errors import InputError
from mscfast.common.threads import map_chunks

Codes: TypeAlias = NDArray[np.int32]

_VALUES_PER_CHUNK = 100_000


def rows_by_score(y: Floats, eligible: NDArray[np.bool_] | bool = True) -> Indices:
    """Return the eligible rows that have a score, by rising score, and equal scores in their given order."""
    rows = np.flatnonzero(~np.isnan(y) & eligible)
    if len(rows) < 2:
        raise InputError(f"A correlation needs at least 2 rows with a score, and there are {len(rows)}.")
    return rows[np.argsort(y[rows], kind="stable")]


def mark_ties(rows: Indices, ascending: Floats) -> Codes:
    """Return sorted rows as an order: ``~row`` stands for a row whose value equals the next one's."""
    order = rows.astype(np.int32)
    order[:-1] ^= -(ascending[:-1] == ascending[1:]).astype(np.int32)
    return order


def column_orders(x: Floats, rows: Indices, workers: int | None) -> tuple[Codes, Codes]:
    """Return the order of each column of ``x[rows]``, missing rows last, and how many have a value."""
    orders = np.empty((x.shape[1], len(rows)), np.int32)
    n_present = np.full(x.shape[1], len(rows), np.int32)

    def sort(start: int, stop: int) -> None:
        for j in range(start, stop):
            column = np.ascontiguousarray(x[:, j]).take(rows)
            missing = np.isnan(column)
            if missing.any():
                present = np.flatnonzero(~missing)
                ranked = present[np.argsort(column[present])]
                n_present[j] = len(present)
                orders[j, len(present) :] = np.flatnonzero(missing)
            else:
                ranked = np.argsort(column)
            orders[j, : len(ranked)] = mark_ties(ranked, column.take(ranked))

    map_chunks(sort, x.shape[1], _VALUES_PER_CHUNK // len(rows), workers)
    return orders, n_present


def centred_ranks(orders: Codes, n_present: Codes) -> Codes:
    """Return twice each row's average rank in each column, less the mean of that. A missing value gets 0."""
    return _core.shuffles.rank_cells(orders, n_present) >> 1


class Ranked(NamedTuple):
    """A table as the Spearman functions read it: the ``rows`` that have a score, by rising score."""

    rows: Indices
    x_orders: Codes
    n_present: Codes
    x_cells: Codes
    y_order: Codes


def rank_table(x: Floats, y: Floats, workers: int | None) -> Ranked:
    """Sort the columns and the scores of the rows that have a score."""
    rows = rows_by_score(y)
    orders, n_present = column_orders(x, rows, workers)
    y_order = mark_ties(np.arange(len(rows)), y[rows])
    return Ranked(rows, orders, n_present, _core.shuffles.rank_cells(orders, n_present), y_order)
