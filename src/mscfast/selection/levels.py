"""A grouping, such as the rater, as a predictor."""

import numpy as np

from mscfast.common.checks import Floats, Indices

_FOLDS = 5
_PRIOR_ROWS = 5


def encode_levels(codes: Indices, y: Floats, train: Indices) -> Floats:
    """Give each row its level's mean response among the ``train`` rows, in their standard deviations.

    Means are shrunk towards 0, which an unseen level gets. A training row's value comes from the other
    folds of the training rows: if it held the row's own response, a model would trust it too much.
    """
    scores = (y[train] - y[train].mean()) / (y[train].std() or 1.0)
    folds = np.empty(len(train), dtype=np.intp)
    folds[np.argsort(codes[train], kind="stable")] = np.arange(len(train)) % _FOLDS
    cells, shape = codes[train] * _FOLDS + folds, (codes.max() + 1, _FOLDS)
    sums = np.bincount(cells, scores, shape[0] * _FOLDS).reshape(shape)
    counts = np.bincount(cells, minlength=shape[0] * _FOLDS).reshape(shape)
    sums_all, counts_all = sums.sum(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True)
    values: Floats = (sums_all / (counts_all + _PRIOR_ROWS))[codes, 0]
    values[train] = ((sums_all - sums) / (counts_all - counts + _PRIOR_ROWS))[codes[train], folds]
    return values.round(2)  # few distinct values keep the forest on its histograms
