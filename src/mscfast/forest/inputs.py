"""What the forest accepts as predictors, responses, weights and rows."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast.common.checks import Floats, Indices, float_array, whole_number
from mscfast.common.errors import InputError, listing, suggestion

Singles: TypeAlias = NDArray[np.float32]
Column: TypeAlias = int | str

MAX_ROWS = 1_000_000_000
MAX_RESPONSE = 1e100  # squared errors must stay finite


def column_names(X: object) -> tuple[str, ...] | None:
    """Return the column names of a data frame, if they are all text."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def column_labels(names: tuple[str, ...] | None, count: int) -> tuple[str, ...]:
    """Return the names, or ``x0``, ``x1`` and so on if there are none."""
    return names or tuple(f"x{j}" for j in range(count))


def column_index(column: Column, names: Sequence[str] | None, count: int) -> int:
    """Return the position of a column that is given by name or by position."""
    if not isinstance(column, str):
        return whole_number("A column's position", column, 0, count - 1)
    if names is None:
        raise InputError(f"X has no column names, so give {column!r} by its position.")
    if column not in names:
        raise InputError(f"X has no column {column!r}. {suggestion(column, names)}")
    if names.count(column) > 1:
        raise InputError(f"X has several columns named {column!r}.")
    return names.index(column)


def _finite_singles(values: NDArray[Any], labels: Sequence[object] | None) -> Singles:
    """Round a table to float32, as scikit-learn's trees do, and name the columns that are not finite."""
    with np.errstate(over="ignore"):
        singles = np.ascontiguousarray(values, dtype=np.float32)
    finite = np.isfinite(singles)
    if not finite.all():
        columns = np.flatnonzero(~finite.all(axis=0)).tolist()
        named = listing(repr(labels[column] if labels else column) for column in columns)
        raise InputError(
            f"X has NaN, infinity or a number too large for float32 in column {named}, first in row "
            f"{np.argmin(finite.all(axis=1))}. Drop those rows or fill them in."
        )
    return singles


def _float_table(X: ArrayLike) -> NDArray[Any]:
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (np.float64, np.float32):
        return X  # as scikit-learn would, in the time of a small prediction
    from sklearn.utils import check_array

    try:
        return np.asarray(
            check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False, input_name="X")
        )
    except ValueError as error:
        kinds = X.dtypes.items() if hasattr(X, "iloc") and hasattr(X, "columns") else ()  # type: ignore[union-attr]
        if text := [repr(name) for name, dtype in kinds if dtype.kind not in "biufc"]:
            raise InputError(f"X must hold numbers, but column {listing(text)} does not: {error}") from error
        raise InputError(str(error)) from error


def predictors(X: ArrayLike) -> Singles:
    """Return a table of numbers as the trees read it."""
    values = _float_table(X)
    whole_number("The number of rows", len(values), high=MAX_ROWS)
    return _finite_singles(values, column_names(X))


def chosen_rows(rows: ArrayLike | None, count: int) -> Indices:
    """Return positions in a table of ``count`` rows, from positions, a mask, or ``None`` for all."""
    if rows is None:
        return np.arange(count)
    chosen = np.asarray(rows)
    if chosen.dtype == bool and chosen.shape == (count,):
        chosen = np.flatnonzero(chosen)
    if chosen.size == 0:
        raise InputError("rows selects no row.")
    if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= count:
        raise InputError(f"rows must be positions from 0 to {count - 1:,}, or a mask of {count:,} booleans.")
    whole_number("The number of rows", len(chosen), high=MAX_ROWS)
    return chosen.astype(np.intp)


def _one_per_row(name: str, values: ArrayLike, count: int) -> Floats:
    """Return a vector with an entry for each of ``count`` rows."""
    vector = float_array(name, values if hasattr(values, "iloc") else np.asarray(values))
    if len(vector) != count:
        raise InputError(f"{name} has {len(vector):,} values, but X has {count:,} rows.")
    return vector


def responses(y: ArrayLike, rows: Indices, count: int) -> Floats:
    """Return the responses of ``rows``. The others are not looked at."""
    chosen = _one_per_row("y", y, count)[rows]
    usable = np.abs(chosen) <= MAX_RESPONSE
    if not usable.all():
        raise InputError(
            f"y has NaN, infinity or a number beyond ±{MAX_RESPONSE:g}, first in row {rows[usable.argmin()]}."
        )
    return chosen


def row_weights(sample_weight: ArrayLike, rows: Indices, count: int) -> Floats:
    """Return the weights of ``rows``. One number stands for all of them."""
    spread = np.full(count, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = _one_per_row("sample_weight", spread, count)[rows]
    usable = (weights >= 0) & (weights <= MAX_RESPONSE)
    if not usable.all():
        row = usable.argmin()
        raise InputError(
            f"sample_weight must be from 0 to {MAX_RESPONSE:g}, but is {weights[row]} in row {rows[row]}."
        )
    if not weights.any():
        raise InputError("sample_weight is zero in every row: at least one weight must be non-zero.")
    return weights
