"""The order in which each rater met their trials."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats, Indices, first_true
from mscfast.common.options import spelled
from mscfast.data.headers import named_like
from mscfast.data.keys import distinct, together
from mscfast.tables.table import Table, header_key

ROWS = "rows"


class Order(NamedTuple):
    """Each trial's place from 1, the columns that gave it, and why it cannot be relied on, if so."""

    places: Indices
    columns: tuple[str, ...] = ()
    doubt: str | None = None


def _key(table: Table, column: str, rater: Indices) -> Floats:
    """Return a column's numbers, the numbers in ``block2``, or else when each rater first meets a text."""
    if table.is_numeric(column):
        return table.numbers(column)
    codes, texts = table.levels(column)
    if _is_numbered(table, column):
        return np.array([float(re.sub(r"\D", "", text)) for text in texts])[codes]
    if all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts):  # dates sort as text
        return np.argsort(np.argsort(texts)).astype(float)[codes]
    return together(rater, codes).astype(float)


def _is_numbered(table: Table, column: str) -> bool:
    texts = table.levels(column).texts
    return table.is_numeric(column) or (
        len({re.sub(r"\d+", "0", text, count=1) for text in texts}) == 1
        and all(re.fullmatch(r"\D*\d+\D*", text) for text in texts)
    )


def _places(rater: Indices, keys: Sequence[Floats] = ()) -> Indices:
    sorting = np.lexsort([*reversed(keys), rater])
    sizes = np.bincount(rater)
    places = np.empty(len(rater), np.intp)
    places[sorting] = np.arange(len(rater)) - np.repeat(np.cumsum(sizes) - sizes, sizes) + 1
    return places


def _by(table: Table, rater: Indices, columns: Sequence[str]) -> Order:
    keys = [_key(table, column, rater) for column in columns]
    for column, key in zip(columns, keys, strict=True):
        if (row := first_true(np.isnan(key))) is not None:
            return Order(_places(rater), (), f"{table.where(row, column)}: the trial's place is missing.")
    return Order(_places(rater, keys), tuple(columns))


def _tell_apart(table: Table, rater: Indices, columns: Sequence[str]) -> bool:
    """Say whether these columns give a rater's trials their own places, but for a few corrected answers."""
    return distinct(rater, *(table.levels(column).codes for column in columns)) > 0.9 * len(table)


def _runs_through(table: Table, rater: Indices, block: str, trial: str) -> bool:
    """Say whether the rows are as they were logged: block after block, each with rising trials."""
    blocks, trials = together(rater, table.levels(block).codes), pd.Series(table.numbers(trial))
    in_one_piece = (np.diff(blocks) != 0).sum() + 1 == distinct(blocks)
    return bool(in_one_piece and not (trials.groupby(blocks).diff() <= 0).any())


def find_order(table: Table, rater: Indices, given: Sequence[str], taken: set[str]) -> Order:
    """Return the order by the given columns, by a column of trial numbers, by block and trial, or by row."""
    if [*given] == [ROWS] and not table.find(ROWS):
        return Order(_places(rater))
    if len(given) > 1:
        return _by(table, rater, [*map(table.column, given)])
    free = [column for column in table.columns if column not in taken]
    counters = [*map(table.column, given)] or [*filter(table.is_numeric, named_like(free, "trial"))]
    for trial in counters:
        if _tell_apart(table, rater, [trial]):
            return _by(table, rater, [trial])
    # A column "order" that does not number the trials is a rated attribute, or a counterbalancing group.
    counters = [column for column in counters if given or header_key(column) not in ("order", "position")]
    if not counters:
        return Order(_places(rater))
    trial, by_row = counters[0], _places(rater)
    blocks = [block for block in named_like(free, "block") if _tell_apart(table, rater, [block, trial])]
    if blocks and _is_numbered(table, blocks[0]):
        order = _by(table, rater, [blocks[0], trial])
        if (order.places == by_row).all() or not _runs_through(table, rater, blocks[0], trial):
            return order
    return Order(
        by_row,
        (),
        f"The trial numbers in {trial!r} repeat within a rater of {table.name}, so the order of the trials "
        f"is unclear. Give {spelled('order', [*(blocks[:1] or ['BLOCK']), trial])}, or "
        f"{spelled('order', ROWS)} if the rows are in that order.",
    )
