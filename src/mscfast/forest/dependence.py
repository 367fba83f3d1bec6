"""Partial dependence, with each row's own curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mscfast.common.checks import Floats, float_array
from mscfast.common.display import Plotted
from mscfast.common.errors import InputError
from mscfast.forest.estimator import RandomForestRegressor, matching_predictors
from mscfast.forest.inputs import Column, column_index, column_labels, column_names
from mscfast.forest.others import as_table, column_of, predict_with

GRID_POINTS = 100


@dataclass(frozen=True, repr=False, eq=False)
class PartialDependence(Plotted):
    """A model's predictions as one column moves and the others stay. ``plot()`` draws the curves.

    Attributes
    ----------
    grid : array
        The values given to the column.
    average : array
        The mean prediction at each of them.
    individual : array, rows × grid
        Each row's predictions.
    name : str
        The column.
    """

    grid: Floats
    average: Floats
    individual: Floats
    name: str = ""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each value of the ``grid``, with the ``average`` prediction."""
        return pd.DataFrame({"grid": self.grid, "average": self.average})


def _default_grid(values: Floats) -> Floats:
    """Follow scikit-learn's rule, but span the whole range where its two percentiles coincide."""
    values = values[np.isfinite(values)]
    distinct = np.unique(values)
    if len(distinct) < GRID_POINTS:
        return distinct
    # The plotting positions of scipy.stats.mstats.mquantiles, which scikit-learn calls up to 1.9.
    positions = (len(values) + 0.2) * np.array([0.05, 0.95]) - 0.6
    low, high = np.quantile(values, positions / (len(values) - 1))
    return np.linspace(*((low, high) if low < high else (distinct[0], distinct[-1])), GRID_POINTS)


def partial_dependence(
    model: Any, X: ArrayLike, feature: Column, *, grid: ArrayLike | None = None, workers: int | None = None
) -> PartialDependence:
    """Predict every row with one column set to each value of a grid (Friedman 2001; Goldstein et al. 2015).

    Parameters
    ----------
    model : fitted regressor
        For a `RandomForestRegressor`, the whole grid goes down each tree at once. Any other model is asked
        to predict once for each value.
    X : array or DataFrame
    feature : int or str
        The column's position or name.
    grid : array, optional
        By default the column's distinct values if there are fewer than 100, and else 100 even steps from its
        5th to its 95th percentile.
    workers : int, optional
        Threads for a `RandomForestRegressor`. By default, every CPU.

    Returns
    -------
    PartialDependence
        With the ``grid``, the ``average`` curve and each row's ``individual`` one.

    Raises
    ------
    InputError
        If ``X`` lacks the model's columns or ``feature``, or the grid is empty or not finite.

    Examples
    --------
    >>> X = [[1, 0], [2, 0], [3, 0], [4, 0]]
    >>> model = RandomForestRegressor(bootstrap=False).fit(X, [10, 10, 30, 30])
    >>> partial_dependence(model, X, 0).average
    array([10., 10., 30., 30.])
    """
    table = as_table(X)
    column = column_index(feature, column_names(X), table.shape[1])
    values = matching_predictors(model, X) if type(model) is RandomForestRegressor else None
    if grid is None:
        grid = _default_grid(float_array(f"Column {feature!r}", column_of(table, column)))
    points = float_array("grid", grid).copy()
    if not (len(points) and np.all(np.abs(points) <= np.finfo(np.float32).max)):
        raise InputError("grid must hold at least one value, and no NaN, infinity or number beyond float32.")
    if values is not None:
        individual = model.trees_.curves(values, column, points.astype(np.float32), workers)
    else:
        individual = np.column_stack([predict_with(model, table, {column: point}) for point in points])
    name = column_labels(column_names(X), table.shape[1])[column]
    return PartialDependence(points, individual.mean(axis=0), individual, name)
