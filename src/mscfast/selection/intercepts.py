"""Row scores with less of the noise that comes from the raters' and the items' intercepts."""

import numpy as np

from mscfast.common.checks import Floats, Indices
from mscfast.selection.sample import Sample

# Taking more finds more of the effects that hold within raters and items, but fewer of those that hold only
# between them. All of it would test the first kind alone.
TAKEN = 0.3
_LEAST_WITHIN = 0.1  # of a predictor's variance
_RIDGE = 1e-7  # lets exact repeats through


def _level_means(values: Floats, codes: Indices) -> Floats:
    return np.asarray((np.bincount(codes, values) / np.maximum(np.bincount(codes), 1))[codes])


def _varies_within(sample: Sample, column: Floats) -> bool:
    """Whether raters and items are both held out, and a column varies within the levels of each."""
    if len(sample.held_out) < 2 or sample.case_of is not None:
        return False
    within = min((column - _level_means(column, codes)).var() for codes in sample.held_out)
    return bool(within > _LEAST_WITHIN * column.var())


class RowScores:
    """The scores of a sample's predictors, which are given as standardised ``normal_scores``."""

    def __init__(self, sample: Sample, normal_scores: Floats) -> None:
        self._held_out = sample.held_out
        self._varies = np.array([_varies_within(sample, column) for column in normal_scores.T])
        if self._varies.any():
            self._terms = np.array([self._damped(column) for column in normal_scores.T])
            self._products = self._terms @ self._terms.T + _RIDGE * len(sample.y) * np.eye(len(self._terms))

    def _damped(self, values: Floats) -> Floats:
        """Centre the values, and take a part of each level's mean from them."""
        damped: Floats = values - values.mean()
        for codes in self._held_out:
            damped -= TAKEN * _level_means(damped, codes)
        return damped

    def of(self, columns: Indices, unexplained: Floats, added: Floats) -> Floats:
        """Return the rows' products of what the other predictors leave unexplained and what these add.

        If these vary within raters and items, both factors lose a part of their levels' means, and the
        products are scaled back to the size of ``added``. That could pair ``added`` with what the model
        missed of a correlate's effect, so the first factor also loses its regression on the others.
        """
        if not (self._varies[columns].all() and np.ptp(added)):
            return unexplained * added
        unexplained, damped = self._damped(unexplained), self._damped(added)
        others, slopes = np.delete(np.arange(len(self._terms)), columns), np.zeros(len(self._terms))
        slopes[others] = np.linalg.solve(
            self._products[np.ix_(others, others)], (self._terms @ unexplained)[others]
        )
        return np.asarray((unexplained - slopes @ self._terms) * damped * (added.var() / damped.var()))
