"""The regression forest and the ways to inspect it, by their definitions.

The random draws are those of the kernels, so the same key gives the same trees.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast.reference.streams import Stream

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass
class Split:
    """Rows go left if their value in ``column`` is at most ``threshold``. A leaf is just its prediction.

    ``left_share`` is the share of the node's training weight that went left.
    """

    column: int
    threshold: float
    left: "Split | float"
    right: "Split | float"
    left_share: float


def rounded(X: ArrayLike) -> Floats:
    """Round predictors to float32, as scikit-learn's trees do."""
    return np.asarray(X, dtype=np.float32).astype(np.float64)


def bootstrap_counts(stream: Stream, rows: int, draws: int, weights: Floats | None) -> Floats:
    """Count how often each row is drawn, with chances in proportion to the weights."""
    if weights is None:
        drawn = [stream.below(rows) for _ in range(draws)]
    else:
        edges = np.cumsum(weights)
        shares = [(stream.bits() >> 11) / 2**53 for _ in range(draws)]
        drawn = np.searchsorted(edges, np.multiply(shares, edges[-1]), side="right").tolist()
    return np.bincount(drawn, minlength=rows).astype(np.float64)


def splits_of(x: Floats, y: Floats, weights: Floats, min_samples_leaf: int) -> list[tuple[Fraction, float]]:
    """List the allowed thresholds of a column, ascending, each after its exact fall in squared error."""
    order = np.argsort(x)
    x = x[order]
    weight = np.cumsum(np.array([Fraction(w) for w in weights[order]]))
    total = np.cumsum(np.array([Fraction(weights[i]) * Fraction(y[i]) for i in order]))
    splits = []
    for last in range(min_samples_leaf - 1, len(x) - min_samples_leaf):
        if x[last] < x[last + 1]:
            left = total[last] ** 2 / weight[last]
            right = (total[-1] - total[last]) ** 2 / (weight[-1] - weight[last])
            splits.append((left + right - total[-1] ** 2 / weight[-1], (x[last] + x[last + 1]) / 2))
    return splits


def grow_tree(
    X: Floats,
    y: Floats,
    weights: Floats,
    stream: Stream,
    *,
    max_features: int,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    max_depth: float = np.inf,
) -> Split | float:
    """Grow one tree on the rows of positive weight."""
    columns = list(range(X.shape[1]))

    def draw_columns(rows: Indices) -> list[int]:
        """Shuffle ``max_features`` columns to the front, and more for as long as all are constant."""
        for count in range(len(columns)):
            if count >= max_features and np.ptp(X[rows][:, columns[:count]], axis=0).any():
                return columns[:count]
            other = count + stream.below(len(columns) - count)
            columns[count], columns[other] = columns[other], columns[count]
        return columns

    def grow(rows: Indices, depth: int) -> Split | float:
        mean = float(np.average(y[rows], weights=weights[rows]))
        if len(rows) < max(min_samples_split, 2 * min_samples_leaf) or depth >= max_depth:
            return mean
        if np.ptp(y[rows]) == 0:
            return mean
        candidates = [
            (gain, column, threshold)
            for column in draw_columns(rows)
            for gain, threshold in splits_of(X[rows, column], y[rows], weights[rows], min_samples_leaf)
        ]
        if not candidates:
            return mean
        _, column, threshold = max(candidates, key=lambda candidate: candidate[0])  # the first among equals
        left = X[rows, column] <= threshold
        share = weights[rows[left]].sum() / weights[rows].sum()
        return Split(column, threshold, grow(rows[left], depth + 1), grow(rows[~left], depth + 1), share)

    return grow(np.flatnonzero(weights > 0), 0)


def grow_forest(
    X: ArrayLike,
    y: Floats,
    *,
    key: int,
    n_estimators: int,
    draws: int,
    sample_weight: Floats | None = None,
    **rules: int,
) -> list[Split | float]:
    """Grow trees by the rules of `grow_tree`, each on ``draws`` drawn rows, or on all if that is 0."""
    trees = []
    for index in range(n_estimators):
        stream = Stream(key, index)
        if draws:
            weights = bootstrap_counts(stream, len(y), draws, sample_weight)
        else:
            weights = np.ones(len(y)) if sample_weight is None else sample_weight
        trees.append(grow_tree(rounded(X), y, weights, stream, **rules))
    return trees


def predict(trees: Sequence[Split | float], X: ArrayLike) -> Floats:
    """Average the leaves that each row reaches."""

    def leaf(node: Split | float, row: list[float]) -> float:
        while isinstance(node, Split):
            node = node.left if row[node.column] <= node.threshold else node.right
        return node

    return np.array([sum(leaf(tree, row) for tree in trees) / len(trees) for row in rounded(X).tolist()])


def permutation_importance(
    trees: Sequence[Split | float],
    X: Floats,
    y: Floats,
    groups: Sequence[Sequence[int]],
    shuffles: Indices,
    scoring: str = "r2",
) -> Floats:
    """Return the drop in R², or the rise in MAE, for each group of columns under each shuffle."""

    def score(table: Floats) -> float:
        errors = predict(trees, table) - y
        return float(1 - np.mean(errors**2) / np.var(y) if scoring == "r2" else -np.mean(np.abs(errors)))

    def shuffled(group: Sequence[int], shuffle: Indices) -> Floats:
        table = X.copy()
        table[:, group] = X[shuffle][:, group]
        return table

    scores = [[score(shuffled(group, shuffle)) for shuffle in shuffles] for group in groups]
    return np.asarray(score(X) - np.array(scores))


def individual_curves(trees: Sequence[Split | float], X: Floats, column: int, grid: Floats) -> Floats:
    """Predict every row with ``column`` at each value of ``grid``. Their mean is the partial dependence."""
    is_column = np.arange(X.shape[1]) == column
    return np.column_stack([predict(trees, np.where(is_column, value, X)) for value in grid])


def expected(node: Split | float, X: Floats, known: Sequence[int]) -> Floats:
    """Predict from the ``known`` columns alone. At a split on another, go both ways by their shares."""
    if not isinstance(node, Split):
        return np.full(len(X), node)
    left = X[:, node.column] <= node.threshold if node.column in known else node.left_share
    return np.asarray(left * expected(node.left, X, known) + (1 - left) * expected(node.right, X, known))


def shap_values(trees: Sequence[Split | float], X: ArrayLike) -> tuple[float, Floats]:
    """Return the prediction from no column, and each column's Shapley value, from every set of columns."""
    table = rounded(X)
    count = table.shape[1]
    sets = [known for size in range(count + 1) for known in combinations(range(count), size)]
    worth = {known: np.mean([expected(tree, table, known) for tree in trees], axis=0) for known in sets}
    values = np.zeros(table.shape)
    for known in sets:
        for column in known:
            others = tuple(other for other in known if other != column)
            values[:, column] += (worth[known] - worth[others]) / (count * comb(count - 1, len(others)))
    return float(worth[()][0]), values
