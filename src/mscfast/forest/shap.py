"""SHAP values: how much each column adds to each prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mscfast.common.checks import Floats
from mscfast.common.display import Plotted
from mscfast.common.errors import InputError
from mscfast.forest.estimator import RandomForestRegressor, matching_predictors
from mscfast.forest.inputs import Singles, column_labels, column_names


@dataclass(frozen=True, repr=False, eq=False)
class ShapValues(Plotted):
    """Each prediction, taken apart into a share for each column.

    ``plot()`` draws the columns' mean absolute SHAP, and ``plot(feature=name)`` a dependence plot.

    Attributes
    ----------
    names : tuple of str
        The columns. Unnamed columns are ``x0``, ``x1`` and so on.
    base : float
        The mean prediction for the rows that the trees were grown on.
    values : array, rows × columns
        In the response's units. ``base`` and the values of a row add up to its prediction.
    data : float32 array, rows × columns
        The rows that were explained.
    """

    names: tuple[str, ...]
    base: float
    values: Floats
    data: Singles

    @property
    def mean_absolute(self) -> Floats:
        """Each column's mean absolute SHAP, the usual measure of its importance."""
        return np.asarray(np.abs(self.values).mean(axis=0))

    def to_frame(self) -> pd.DataFrame:
        """Return the values, with a row for each row that was explained."""
        return pd.DataFrame(self.values, columns=list(self.names))

    def _display(self) -> list[str | pd.DataFrame]:
        summary = pd.DataFrame({"mean_absolute": self.mean_absolute}, list(self.names))
        return [f"SHAP values of {len(self.values):,} rows, from a base of {self.base:.4g}", summary]


def shap_values(model: RandomForestRegressor, X: ArrayLike, *, workers: int | None = None) -> ShapValues:
    """Return the exact tree SHAP values of a forest's predictions (Lundberg et al. 2020).

    A column's value is the change in the prediction when that column becomes known, averaged over all orders
    in which the columns could become known. At a split on an unknown column a row goes both ways, in the
    proportions of the tree's training rows. This is the shap package's ``tree_path_dependent``.

    Parameters
    ----------
    model : fitted RandomForestRegressor
    X : array or DataFrame
        The rows to explain. Use rows that the forest was not fitted on, or noise will look important.
    workers : int, optional
        Threads. By default, every CPU. No result depends on it.

    Returns
    -------
    ShapValues
        With ``values`` (rows × columns) and ``base``.

    Raises
    ------
    InputError
        If ``X`` lacks the forest's columns or has a value that is not finite, if the model is not this
        package's forest, or if it comes from a pickle of format 1, which lacks the proportions.

    Examples
    --------
    >>> X = [[1, 0], [2, 0], [3, 0], [4, 0]]
    >>> model = RandomForestRegressor(bootstrap=False).fit(X, [10, 10, 30, 30])
    >>> explained = shap_values(model, [[4, 0]])
    >>> explained.base, explained.values.round(9).tolist()
    (20.0, [[10.0, 0.0]])
    """
    if not isinstance(model, RandomForestRegressor):
        kind = f"{type(model).__module__}.{type(model).__name__}"
        raise InputError(f"shap_values explains a mscfast.forest.RandomForestRegressor, not a {kind}.")
    data = matching_predictors(model, X).copy()
    base, values = model.trees_.shap(data, workers)
    names = column_names(X) or tuple(getattr(model, "feature_names_in_", ()))
    return ShapValues(column_labels(names, data.shape[1]), base, values, data)
