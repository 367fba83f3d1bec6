"""Other regression forests behind one call, each on one thread and as near to our settings as it allows.

A peer takes ``(X, y, X_test, trees, leaf, split, features)`` and returns the seconds of its fit and its
predictions. All but scikit-learn count a row once for each time it was drawn, so their limits are raised to
give nodes of the same size.
"""

import tempfile
from functools import partial
from math import e
from pathlib import Path
from time import perf_counter

import numpy as np
import pytest
from sklearn import ensemble

from benchmarks.processes import run_r

RANGER = """
a <- commandArgs(TRUE); n <- as.integer(a[-1])
table <- matrix(readBin(a[1], "double", file.size(a[1]) / 8), ncol = n[1] + 1, byrow = TRUE)
x <- table[, -1, drop = FALSE]; colnames(x) <- paste0("x", 1:n[1]); train <- 1:n[2]
grow <- function(trees) ranger::ranger(x = x[train, , drop = FALSE], y = table[train, 1], num.trees = trees,
  mtry = n[4], min.node.size = n[5], num.threads = 1, oob.error = FALSE, verbose = FALSE, seed = 1)
invisible(loadNamespace("Matrix")); seconds <- system.time(forest <- grow(n[3]))[["elapsed"]]
cat(seconds, predict(forest, x[-train, , drop = FALSE], num.threads = 1)$predictions)
"""


def in_draws(distinct_rows):
    """Return how many draws of a bootstrap sample hold this many distinct rows, on average."""
    return distinct_rows if distinct_rows <= 2 else round(distinct_rows / (1 - 1 / e))


def clocked(fit):
    start = perf_counter()
    model = fit()
    return perf_counter() - start, model


def scikit_style(forest, trees, leaf, split, features, **options):
    limits = {"min_samples_leaf": leaf, "min_samples_split": split, "max_features": features}
    return forest(trees, **limits, **{"n_jobs": 1, "random_state": 0, **options})


def scikit_learn(X, y, X_test, *settings):
    seconds, model = clocked(lambda: scikit_style(ensemble.RandomForestRegressor, *settings).fit(X, y))
    return seconds, model.predict(X_test)


def onedal_forest(trees, leaf, split, features, bins=256):
    forest = pytest.importorskip("sklearnex.ensemble").RandomForestRegressor
    return scikit_style(forest, trees, in_draws(leaf), in_draws(split), features, max_bins=bins)


def onedal(X, y, X_test, *settings, exact):
    """Histograms of 256 bins, or of one bin for each row, which loses nothing."""
    X, y, X_test = (np.float32(values) for values in (X, y, X_test))  # its faster type
    model = onedal_forest(*settings, bins=len(y) if exact else 256)
    return clocked(lambda: model.fit(X, y))[0], model.predict(X_test)


def yggdrasil(X, y, X_test, trees, leaf, split, features, *, exact):
    """YDF has no limit on the size of a node that is split, so half of it serves as the leaf's."""
    ydf = pytest.importorskip("ydf")
    train, test = ({f"x{j}": column for j, column in enumerate(np.float32(part.T))} for part in (X, X_test))
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.REGRESSION,
        num_trees=trees,
        min_examples=in_draws(max(leaf, split // 2)),
        num_candidate_attributes=features,
        max_depth=-1,
        discretize_numerical_columns=not exact,
        compute_oob_performances=False,
        num_threads=1,
    )
    seconds, model = clocked(lambda: learner.train({**train, "y": np.float32(y)}, verbose=0))
    return seconds, model.predict(test)


def ranger(X, y, X_test, trees, leaf, split, features):
    """Before 0.15, ranger limits only the size of a node that is split."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table")
        np.column_stack([np.r_[y, np.zeros(len(X_test))], np.vstack([X, X_test])]).tofile(table)
        numbers = X.shape[1], len(y), trees, features, in_draws(max(split, 2 * leaf))
        seconds, *predicted = run_r("ranger", RANGER, table, *numbers)
    return seconds, np.array(predicted)


def stacked_importance(model, X, y, repeats):
    """Return the mean drops in R², with all shuffles of a column in one call of ``predict``."""
    rng, copies, errors = np.random.default_rng(0), np.tile(X, (repeats, 1, 1)), []
    for j in range(X.shape[1]):
        rng.permuted(copies[..., j], axis=1, out=copies[..., j])
        errors.append(np.mean((model.predict(copies.reshape(-1, X.shape[1])).reshape(repeats, -1) - y) ** 2))
        copies[..., j] = X[:, j]
    return (np.array(errors) - np.mean((model.predict(X) - y) ** 2)) / y.var()


def stacked_curves(model, X, column, grid):
    """Return each row's curve, with the whole grid in one call of ``predict``."""
    copies = np.tile(X, (len(grid), 1, 1))
    copies[..., column] = grid[:, np.newaxis]
    return model.predict(copies.reshape(-1, X.shape[1])).reshape(len(grid), -1).T


EXACT = {
    "scikit-learn": scikit_learn,
    "ranger": ranger,
    "YDF": partial(yggdrasil, exact=True),
    "oneDAL, a bin a value": partial(onedal, exact=True),
}
BINNED = {"YDF, binned": partial(yggdrasil, exact=False), "oneDAL, 256 bins": partial(onedal, exact=False)}
