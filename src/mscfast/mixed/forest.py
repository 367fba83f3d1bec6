"""A random forest with crossed random intercepts."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from mscfast.common.blas import single_blas
from mscfast.common.checks import Floats, real_number, whole_number
from mscfast.common.errors import InputError
from mscfast.common.seeds import Seed
from mscfast.forest import CodedTable, RandomForestRegressor
from mscfast.forest.inputs import responses
from mscfast.forest.settings import resolve, thread_count
from mscfast.mixed.equations import Equations
from mscfast.mixed.iterative import equations_for
from mscfast.mixed.likelihood import maximise
from mscfast.mixed.random_matrix import Part, RandomMatrix
from mscfast.mixed.solution import Solution
from mscfast.mixed.terms import (
    RESIDUAL,
    Frame,
    as_frame,
    code_terms,
    column,
    effects_of_rows,
    name_list,
    term_columns,
)

_MOST_START_COLUMNS = 100


class MixedForestRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A random forest plus a random intercept for each rater, item or other level: y = f(X) + Zb + e.

    It alternates a forest on y − Zb with a linear mixed model on the forest's out-of-bag residuals, starting
    from the effects of a model that is linear in X. The terms may be crossed or nested.

    Parameters
    ----------
    n_estimators, max_features, min_samples_split, min_samples_leaf, max_depth, random_state, n_jobs
        As for `mscfast.forest.RandomForestRegressor`.
    random : sequence of str, optional
        The random terms, such as ``["rater", "style", "rater:style"]``. By default, each column of
        ``groups``. If `fit` gets no ``groups``, they name columns of ``X``, which the forest then does not
        see. That form works in ``cross_val_score`` and ``GridSearchCV``.
    max_iter : int
        The most forests to grow.
    tol : float
        Stop once Zb changes by less than this many residual SDs, in root mean square. The rounds also
        stop once the change no longer halves.

    Attributes
    ----------
    forest_ : RandomForestRegressor
        The fitted f. Give it to `permutation_importance` and `partial_dependence`.
    variances_ : Series
        By term, and ``Residual``, which includes the forest's own error.
    random_effects_ : dict of Series
        For each term, the predicted effect of each level.
    n_iter_ : int
        The forests that were grown.

    References
    ----------
    Hajjem, Bellavance and Larocque, "Mixed-effects random forest for clustered data", 2014, for one term.

    Examples
    --------
    >>> import numpy as np
    >>> from mscfast.mixed import MixedForestRegressor
    >>> rater, x = np.arange(400) % 2, np.random.default_rng(0).normal(size=(400, 1))
    >>> model = MixedForestRegressor(random_state=0).fit(x, (x[:, 0] > 0) + 10 * rater, {"rater": rater})
    >>> model.predict([[1], [1], [1]], {"rater": [0, 1, 99]}).round()
    array([ 1., 11.,  6.])
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: float | str | None = 1.0,
        min_samples_split: float = 2,
        min_samples_leaf: float = 5,
        max_depth: int | None = None,
        random: Sequence[str] | None = None,
        max_iter: int = 10,
        tol: float = 0.01,
        random_state: Seed | np.random.RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.random = random
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: Frame | None = None) -> Self:
        """Fit the forest and the effects. ``groups`` has a column of labels for each grouping of the rows."""
        max_iter, tol = whole_number("max_iter", self.max_iter), real_number("tol", self.tol, low=0)
        if groups is not None:
            frame = as_frame("groups", groups)
        elif isinstance(X, pd.DataFrame) and self.random:
            frame = X
        else:
            raise InputError("Say whose each row is: pass groups to fit, or name columns of X with random=.")
        names = list(frame.columns) if self.random is None else name_list(self.random)
        if not names:
            raise InputError("There is no random term. Use mscfast.forest.RandomForestRegressor for that.")
        groupings = [(name, term_columns(frame, name)) for name in names]
        columns = {part: column(frame, part) for _, parts in groupings for part in parts}
        terms = code_terms(columns, groupings)
        labels = list(columns) if groups is None else []
        table = CodedTable(_without(X, labels), workers=thread_count(self.n_jobs))
        n = _same_rows(table.shape[0], frame)
        response = responses(y, np.arange(n), n)
        if np.ptp(response) == 0:
            raise InputError("y is constant, so it has no variance to share out.")

        z = RandomMatrix([Part(term.codes) for term in terms])
        equations = equations_for(z)
        forest, intercept = self._forest(table), np.full((n, 1), n**-0.5)
        with single_blas():
            solution = _linear_start(equations, table, response)
            changes = [np.inf]
            while len(changes) <= max_iter:
                before = solution.random_part
                explained = _out_of_bag(forest.fit_coded(table, response - before), table)
                solution = maximise(equations, intercept, response - explained, True, start=solution.position)
                changes.append(np.sqrt(np.square(solution.random_part - before).mean()))
                # A change that does not die away is the trees' noise, or the forest taking over the effects
                # of levels that it can recognise in X. More rounds would only shrink their variance.
                if not tol * np.sqrt(solution.residual_variance) <= changes[-1] <= changes[-2] / 2:
                    break
        self.forest_, self.n_iter_, self._label_columns = forest, len(changes) - 1, labels
        ratios = solution.position.matrix(z).diagonal()[[span.start for span in z.spans]]
        self.variances_ = pd.Series(np.append(ratios, 1) * solution.unit, [*names, RESIDUAL], name="variance")
        self.random_effects_ = {
            term.name: pd.Series(z.of_part(part, solution.effects).ravel(), term.levels, name=term.name)
            for part, term in enumerate(terms)
        }
        return self

    def _forest(self, table: CodedTable) -> RandomForestRegressor:
        settings = self.get_params()
        for own in ("random", "max_iter", "tol"):
            del settings[own]
        forest = RandomForestRegressor(oob_score=True, **settings)
        # With one seed for all rounds, each tree draws the same rows again, and the effects can settle.
        forest.random_state = resolve(forest, *table.shape, None).key
        return forest

    def random_part(self, groups: Frame) -> Floats:
        """Return Zb: the sum of each row's random effects. A level that `fit` did not see has effect 0."""
        check_is_fitted(self)
        frame = as_frame("groups", groups)
        return np.asarray(sum(effects_of_rows(effects, frame) for effects in self.random_effects_.values()))

    def predict(self, X: ArrayLike, groups: Frame | None = None) -> Floats:
        """Return f(X) + Zb. Without labels, in ``groups`` or as at `fit` in ``X``, it is f(X) alone."""
        check_is_fitted(self)
        prediction = self.forest_.predict(_without(X, self._label_columns))
        if groups is None and isinstance(X, pd.DataFrame) and X.columns.isin(self._label_columns).any():
            groups = X
        if groups is None:
            return prediction
        _same_rows(len(prediction), as_frame("groups", groups))
        return prediction + self.random_part(groups)


def _without(X: Any, labels: list[str]) -> Any:
    return X.drop(columns=labels, errors="ignore") if labels and isinstance(X, pd.DataFrame) else X


def _same_rows(count: int, groups: pd.DataFrame) -> int:
    if len(groups) != count:
        raise InputError(f"groups has {len(groups):,} rows, but X has {count:,}.")
    return count


def _linear_start(equations: Equations, table: CodedTable, y: Floats) -> Solution:
    """Fit a model that is linear in the leading components of X.

    From no effects, the forest would learn the levels through any column that identifies them. From a model
    without X, the effects would swallow what an item's own properties explain. Neither is undone quickly.
    """
    centred = table.values - table.values.mean(axis=0, dtype=np.float64)
    lengths = np.linalg.norm(centred, axis=0)
    centred /= np.where(lengths > 0, lengths, 1)
    eigenvalues, axes = np.linalg.eigh(centred.T @ centred)
    count = min(int((eigenvalues > 1e-6).sum()), len(y) // 4, _MOST_START_COLUMNS)
    leading = np.arange(len(eigenvalues) - count, len(eigenvalues))
    basis = np.linalg.qr(np.column_stack([np.ones(len(y)), centred @ axes[:, leading]]))[0]
    return maximise(equations, basis, y, reml=True)


def _out_of_bag(forest: RandomForestRegressor, table: CodedTable) -> Floats:
    """Return the out-of-bag predictions. A row that every tree drew gets the ordinary one."""
    prediction = forest.oob_prediction_.copy()
    if (unknown := np.isnan(prediction)).any():
        prediction[unknown] = forest.predict_coded(table, unknown)
    return prediction
