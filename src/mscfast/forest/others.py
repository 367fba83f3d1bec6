"""Inspecting any other regressor, by its own ``predict`` on changed copies of the table."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mscfast.common.checks import Floats
from mscfast.common.errors import InputError


def as_table(X: ArrayLike) -> Any:
    """Return a DataFrame as it is, since a pipeline may need its names and types, and else an array."""
    table: Any = X if hasattr(X, "iloc") else np.asarray(X)
    if table.ndim != 2 or 0 in table.shape:
        raise InputError(f"X must be a table with rows and columns, but its shape is {table.shape}.")
    return table


def column_of(table: Any, column: int) -> Any:
    """Return one column as an array that keeps its type."""
    return table.iloc[:, column].array if hasattr(table, "iloc") else table[:, column]


def predict_with(model: Any, table: Any, changes: dict[int, Any]) -> Floats:
    """Predict from a copy of the table in which some columns have other values."""
    if hasattr(table, "iloc"):
        changed = table.copy()
        for column, values in changes.items():
            changed.isetitem(column, values)
    else:
        changed = table.astype(np.result_type(table, *changes.values()))
        for column, values in changes.items():
            changed[:, column] = values
    predicted = np.asarray(model.predict(changed), dtype=np.float64)
    if predicted.size != len(table):
        raise InputError(f"The model must predict one number a row, but gave the shape {predicted.shape}.")
    return predicted.ravel()
