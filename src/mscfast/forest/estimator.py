"""The forest as a scikit-learn estimator."""

import warnings
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from mscfast.common.checks import Floats
from mscfast.common.errors import InputError, listing
from mscfast.common.seeds import Seed
from mscfast.forest.coded import CodedTable
from mscfast.forest.inputs import Singles, chosen_rows, predictors
from mscfast.forest.settings import thread_count
from mscfast.forest.training import Training
from mscfast.forest.trees import grow_trees


class RandomForestRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A random forest (Breiman 2001) with exact best splits on squared error.

    The parameters mean what they do in `sklearn.ensemble.RandomForestRegressor`.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    criterion : {"squared_error", "friedman_mse"}
        Two names for the same choice of splits.
    max_depth : int, optional
    min_samples_split, min_samples_leaf : int or float
        The fewest distinct rows in a node that is split, and in a leaf. A float is a share of the rows.
    max_features : int, float, "sqrt", "log2" or None
        How many columns each split draws. A float is a share of them, and ``None`` is all.
    bootstrap : bool
        Whether each tree draws its rows with replacement.
    oob_score : bool or callable
        Whether to predict each row by the trees that did not draw it. A callable ``metric(y, predicted)``
        takes the place of R².
    n_jobs : int, optional
        Threads: ``None`` is one and -1 is every CPU. No result depends on it.
    random_state : int, Generator or RandomState, optional
    max_samples : int or float, optional
        Draws for each tree. A float is a share of the rows, or of the sum of ``sample_weight``.

    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : array of str
        Only after a fit on named columns.
    oob_prediction_ : array
        With ``oob_score``. NaN for a row that every tree drew.
    oob_score_ : float
        With ``oob_score``, over the rows that have such a prediction.
    trees_ : Trees
        The nodes of all trees.

    Examples
    --------
    >>> X = [[1], [2], [3], [4]]
    >>> RandomForestRegressor(bootstrap=False).fit(X, [10, 10, 30, 30]).predict([[2.4], [2.6]])
    array([10., 30.])
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = 1.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[[Floats, Floats], float] = False,
        n_jobs: int | None = None,
        random_state: Seed | np.random.RandomState = None,
        max_samples: float | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.max_samples = max_samples

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the forest.

        With ``bootstrap``, weights are the rows' chances of being drawn; without, they weight the squared
        error. A row of weight zero is in no tree.

        Returns
        -------
        RandomForestRegressor
            The forest itself.

        Raises
        ------
        InputError
            If a parameter is out of range, a value is not finite, or the lengths differ.
        """
        try:
            vector = column_or_1d(y, warn=True)
        except ValueError as error:
            raise InputError(f"The forest predicts one response: {error}") from error
        return self.fit_coded(CodedTable(X, workers=thread_count(self.n_jobs)), vector, None, sample_weight)

    def fit_coded(
        self,
        table: CodedTable,
        y: ArrayLike,
        rows: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Grow the very forest of ``fit(X[rows], y[rows])``, without copying or sorting the table.

        ``y`` and ``sample_weight`` have an entry for each row of the table, and only those of ``rows`` are
        read. ``rows`` holds positions or is a mask; by default it is every row. It returns and raises
        as `fit` does.
        """
        training = Training.checked(_coded(table), y, rows, sample_weight)
        settings = training.growth(self)
        trees, out_of_bag = grow_trees(*training, settings)

        for stale in ("feature_names_in_", "oob_prediction_", "oob_score_"):
            if hasattr(self, stale):
                delattr(self, stale)
        self.trees_, self.n_features_in_ = trees, table.shape[1]
        if table.names:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        if out_of_bag is not None:
            self.oob_prediction_ = trees.predict(table.values[training.rows], settings.workers, out_of_bag)
            self.oob_score_ = self._score_out_of_bag(training.y)
        return self

    def _score_out_of_bag(self, y: Floats) -> float:
        known = ~np.isnan(self.oob_prediction_)
        if not known.all():
            warnings.warn(
                f"{np.sum(~known):,} rows were drawn by every tree, so their oob_prediction_ is NaN and "
                "oob_score_ leaves them out. Grow more trees.",
                stacklevel=3,
            )
        metric = self.oob_score if callable(self.oob_score) else r2_score
        return float(metric(y[known], self.oob_prediction_[known])) if known.any() else np.nan

    def predict(self, X: ArrayLike) -> Floats:
        """Return the mean of the trees' predictions for each row.

        Raises
        ------
        InputError
            If ``X`` lacks the forest's columns, or has a value that is not finite.
        sklearn.exceptions.NotFittedError
            Before a fit.
        """
        values = matching_predictors(self, X)
        return self.trees_.predict(values, thread_count(self.n_jobs))

    def predict_coded(self, table: CodedTable, rows: ArrayLike | None = None) -> Floats:
        """Return ``predict(X[rows])`` for a coded table, whose values need no second check."""
        if not hasattr(self, "trees_"):  # scikit-learn's check takes as long as a small prediction
            check_is_fitted(self)
        count, columns = _coded(table).shape
        if columns != self.trees_.gains.shape[1]:
            raise InputError(f"The table has {columns} columns, but the forest has {self.n_features_in_}.")
        names = tuple(getattr(self, "feature_names_in_", ()))
        if names and table.names and names != table.names:
            raise InputError(f"The table must have the forest's columns, in order: {listing(names)}.")
        return self.trees_.predict(table.values[chosen_rows(rows, count)], thread_count(self.n_jobs))

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in squared error on the training rows, averaged over trees."""
        check_is_fitted(self)
        totals = self.trees_.gains.sum(axis=1)
        shares = self.trees_.gains[totals > 0] / totals[totals > 0, None]
        return np.asarray(shares.sum(axis=0) / max(1, len(shares)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")


def _coded(table: object) -> CodedTable:
    if not isinstance(table, CodedTable):
        raise InputError(f"table must be a CodedTable, not {type(table).__name__}. Pass CodedTable(X).")
    return table


def matching_predictors(model: RandomForestRegressor, X: ArrayLike) -> Singles:
    """Return ``X`` as the trees read it, if it has the columns that the model was fitted on."""
    unnamed = hasattr(model, "trees_") and not hasattr(model, "feature_names_in_")
    if unnamed and type(X) is np.ndarray and X.shape[1:] == (model.n_features_in_,):
        return predictors(X)  # scikit-learn's checks would pass, in the time of a small prediction
    check_is_fitted(model)
    try:
        if hasattr(X, "columns"):  # a wrong name says more than the NaN that reindexing by it leaves
            validate_data(model, X, reset=False, skip_check_array=True)
            return predictors(X)
        values = predictors(X)
        validate_data(model, values, reset=False, skip_check_array=True)
    except ValueError as error:
        raise InputError(str(error)) from error
    return values
