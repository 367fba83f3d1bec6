"""What the statistics accept: columns of numbers, paired with scores or with a second sample."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mscfast.common.checks import Floats, float_array
from mscfast.common.errors import InputError, listing

# The kernels keep a row's rank and its count in 32 bits.
MAX_ROWS = 30_000_000


class Columns(NamedTuple):
    """A matrix with a name for each column."""

    names: tuple[str, ...]
    values: Floats


def as_columns(name: str, x: ArrayLike) -> Columns:
    """Return a vector, matrix, Series or DataFrame as columns. Unnamed ones are x0, x1 and so on."""
    values = float_array(name, x, dimensions=(1, 2))
    if values.ndim == 1:
        values = values[:, np.newaxis]
        label = getattr(x, "name", None)
        labels = None if label is None else [label]
    else:
        labels = getattr(x, "columns", None)
    if values.size == 0:
        raise InputError(f"{name} is empty: its shape is {np.shape(x)}.")
    check_size(name, len(values))
    if labels is None:
        labels = [f"x{j}" for j in range(values.shape[1])]
    return Columns(tuple(map(str, labels)), values)


def check_size(name: str, n_rows: int) -> None:
    """Refuse more rows than the kernels can rank."""
    if n_rows > MAX_ROWS:
        raise InputError(f"{name} has {n_rows:,} rows, and the limit is {MAX_ROWS:,}.")


def check_aligned(**arguments: Any) -> None:
    """Refuse arguments whose rows cannot be paired by position. Those that are None are passed over."""
    (first_name, first), *others = [item for item in arguments.items() if item[1] is not None]
    for name, other in others:
        if len(other) != len(first):
            raise InputError(f"{first_name} has {len(first):,} rows, but {name} has {len(other):,}.")
        indexed = hasattr(first, "iloc") and hasattr(other, "iloc")
        if indexed and not first.index.equals(other.index) and first.index.isin(other.index).all():
            raise InputError(
                f"{first_name} and {name} list the same index in different orders. Rows are paired by "
                f"position: pass {name}.loc[{first_name}.index], or arrays if the order is right."
            )


def check_finite(name: str, columns: Columns) -> None:
    """Refuse infinite values, naming their columns. NaN passes."""
    infinite = np.isinf(columns.values).any(axis=0)
    if infinite.any():
        raise InputError(f"{name} has infinite values in {listing(np.array(columns.names)[infinite])}.")


def two_samples(a: ArrayLike, b: ArrayLike) -> tuple[Columns, Columns]:
    """Return two samples of the same columns. Two DataFrames are matched by column name."""
    first, second = as_columns("a", a), as_columns("b", b)
    if len(first.names) != len(second.names):
        raise InputError(f"a has {len(first.names):,} column(s), but b has {len(second.names):,}.")
    if hasattr(a, "columns") and hasattr(b, "columns") and first.names != second.names:
        if sorted(set(first.names)) != sorted(second.names):
            raise InputError(
                f"a and b must have the same columns, but a has {listing(first.names)} "
                f"and b has {listing(second.names)}."
            )
        second = Columns(first.names, second.values[:, [second.names.index(name) for name in first.names]])
    return first, second
