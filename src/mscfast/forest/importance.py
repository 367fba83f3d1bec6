"""Permutation importance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mscfast.common.checks import Floats, Indices, one_of, whole_number
from mscfast.common.display import Plotted
from mscfast.common.errors import InputError
from mscfast.common.seeds import Seed, seed_key, stream
from mscfast.forest.estimator import RandomForestRegressor, matching_predictors
from mscfast.forest.inputs import Column, column_index, column_labels, column_names, responses
from mscfast.forest.others import as_table, column_of, predict_with

MAX_REPEATS = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class PermutationImportance(Plotted):
    """What shuffling each column, or group of columns, costs a model. ``plot()`` draws it as bars.

    Attributes
    ----------
    names : tuple of str
        The columns or groups. Unnamed columns are ``x0``, ``x1`` and so on.
    baseline : float
        R² or MAE with nothing shuffled.
    importances : array, names × repeats
        The drop in R², or the rise in MAE.
    shuffles : array, repeats × rows
        In repeat ``r``, row ``i`` took the shuffled columns from row ``shuffles[r, i]``.
    scoring : {"r2", "mae"}
    """

    names: tuple[str, ...]
    baseline: float
    importances: Floats
    shuffles: NDArray[np.uint32]
    scoring: str = "r2"

    @property
    def importances_mean(self) -> Floats:
        """The mean over repeats."""
        return np.asarray(self.importances.mean(axis=1))

    @property
    def importances_std(self) -> Floats:
        """The standard deviation over repeats."""
        return np.asarray(self.importances.std(axis=1))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each name, with the mean ``importance`` and its ``sd`` over repeats."""
        return pd.DataFrame(
            {"importance": self.importances_mean, "sd": self.importances_std}, list(self.names)
        )


def _groups(
    groups: Mapping[str, Sequence[Column]] | None, names: tuple[str, ...] | None, count: int
) -> tuple[tuple[str, ...], list[Indices]]:
    if groups is None:
        return column_labels(names, count), list(np.arange(count)[:, None])
    if not isinstance(groups, Mapping) or not groups:
        raise InputError(
            "groups must map each group's name to its columns, as in {'colour': ['hue', 'chroma']}."
        )
    positions = []
    for name, columns in groups.items():
        listed = [columns] if isinstance(columns, str | int | np.integer) else columns
        if len(listed) == 0:
            raise InputError(f"The group {name!r} has no columns.")
        positions.append(np.unique([column_index(column, names, count) for column in listed]))
    return tuple(groups), positions


def permutation_importance(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    n_repeats: int = 64,
    groups: Mapping[str, Sequence[Column]] | None = None,
    scoring: Literal["r2", "mae"] = "r2",
    rng: Seed = None,
    workers: int | None = None,
) -> PermutationImportance:
    """Measure how much worse a fitted model predicts when a column is shuffled (Breiman 2001).

    Parameters
    ----------
    model : fitted regressor
        For a `RandomForestRegressor`, 64 shuffles go down each tree together. Any other model is asked to
        predict once for each column and shuffle.
    X, y : array or DataFrame, and array
        Rows that the model was not fitted on.
    n_repeats : int
        The number of shuffles. Every column gets the same ones.
    groups : mapping of name to columns, optional
        Columns, by name or position, that are shuffled together. By default each column is a group.
    scoring : {"r2", "mae"}
    rng : int or Generator, optional
    workers : int, optional
        Threads for a `RandomForestRegressor`. By default, every CPU.

    Returns
    -------
    PermutationImportance
        With ``importances`` (columns or groups × repeats) and ``importances_mean``.

    Raises
    ------
    InputError
        If ``X`` lacks the model's columns, a group names an unknown column, or ``y`` is constant under R².

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 3))
    >>> model = RandomForestRegressor(random_state=0).fit(X[:100], X[:100, 1])
    >>> int(permutation_importance(model, X[100:], X[100:, 1], rng=0).importances_mean.argmax())
    1
    """
    squared = one_of("scoring", scoring, ("r2", "mae")) == "r2"
    n_repeats = whole_number("n_repeats", n_repeats, high=MAX_REPEATS)
    is_forest = type(model) is RandomForestRegressor
    table = matching_predictors(model, X) if is_forest else as_table(X)
    rows, columns = table.shape
    response = responses(y, np.arange(rows), rows)
    if squared and np.ptp(response) == 0:
        raise InputError("y is the same in every row, so R² is undefined. Use scoring='mae'.")
    names, positions = _groups(groups, column_names(X), columns)
    shuffles = np.tile(np.arange(rows, dtype=np.uint32), (n_repeats, 1))
    stream(seed_key(rng)).permuted(shuffles, axis=1, out=shuffles)

    def loss(predicted: Floats) -> float:
        return float(np.sum(np.abs(predicted - response) ** (2 if squared else 1)))

    if is_forest:
        predicted = model.trees_.predict(table, workers)
        rises = model.trees_.shuffled_losses(table, response, positions, shuffles, squared, workers)
    else:
        predicted = predict_with(model, table, {})
        rises = np.empty((len(positions), n_repeats))
        for group, repeat in np.ndindex(rises.shape):
            changes = {j: column_of(table, j)[shuffles[repeat]] for j in positions[group].tolist()}
            rises[group, repeat] = loss(predict_with(model, table, changes)) - loss(predicted)
    unit = loss(np.full(rows, response.mean())) if squared else rows
    baseline = 1 - loss(predicted) / unit if squared else loss(predicted) / unit
    return PermutationImportance(names, baseline, rises / unit, shuffles, scoring)
