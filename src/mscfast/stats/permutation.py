"""Permutation tests of many columns at once: against a score, and between two samples."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mscfast import _core
from mscfast.common.blas import single_blas
from mscfast.common.checks import Floats, float_array, one_of
from mscfast.common.runner import Progress
from mscfast.common.seeds import Seed, seed_key
from mscfast.stats.pvalues import ALTERNATIVES, Permutation, permutation_pvalues
from mscfast.stats.ranks import centred_ranks, column_orders, rank_table
from mscfast.stats.resampling import BUNDLE, resample, resample_count
from mscfast.stats.samples import as_columns, check_aligned, check_finite, check_size, two_samples

_CACHED_VALUES = 65_536  # permuted values that stay in the cache until they are multiplied


def _permuted_products(values: Floats, columns: Floats, key: int) -> Callable[[int, int], Floats]:
    """Return a function of (start, count): those permutations of ``values`` times the ``columns``."""
    # More columns need more permutations in a product, to repay reading the columns.
    block = max(_CACHED_VALUES // len(values), min(len(columns), 4 * BUNDLE))

    def products(start: int, count: int) -> Floats:
        out = np.empty((count, len(columns)))
        permuted = np.empty((min(block, count), len(values)))
        for first in range(0, count, block):
            part = permuted[: count - first]
            _core.shuffles.permute(values, key, start + first, part)
            np.matmul(part, columns.T, out=out[first : first + block])
        return out

    return products


def _quotient(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def permutation_spearman(
    x: ArrayLike,
    y: ArrayLike,
    *,
    n_resamples: int = 10_000,
    alternative: str = "two-sided",
    rng: Seed = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Permutation:
    """Test Spearman's ρ of each column of ``x`` with ``y``, by permuting ``y``.

    All columns see the same permutations, which gives p-values adjusted by the maximum statistic beside the
    plain ones. The rows must be independent: edits of one scene are not.

    Parameters
    ----------
    alternative : {"two-sided", "less", "greater"}
        The two-sided test is on the absolute value.
    x, y, n_resamples, rng, workers, progress
        As for `bootstrap_spearman`.

    Returns
    -------
    Permutation
        With ``estimate``, ``pvalue`` and ``adjusted_pvalue`` for each column.

    Raises
    ------
    InputError
        If the rows of ``x`` and ``y`` do not pair up, or fewer than two have a score.

    References
    ----------
    Westfall and Young, Resampling-Based Multiple Testing, 1993.

    Examples
    --------
    >>> import numpy as np
    >>> from mscfast.stats import permutation_spearman
    >>> x = np.random.default_rng(0).normal(size=(200, 3))
    >>> permutation_spearman(x[:, :2], x[:, 0] + x[:, 2], rng=1).adjusted_pvalue < 0.05
    array([ True, False])
    """
    columns, scores = as_columns("x", x), float_array("y", y)
    check_aligned(x=x, y=y)
    alternative = one_of("alternative", alternative, ALTERNATIVES)
    shape = (resample_count(n_resamples, len(columns.names)), len(columns.names))
    key = seed_key(rng)
    rows, orders, n_present, cells, y_order = rank_table(columns.values, scores, workers)
    n = len(rows)
    estimate = np.empty((1, shape[1]))
    units, whole = np.arange(n, dtype=np.int32), np.array([0, n], np.int32)
    _core.bootstrap.spearman(orders, n_present, y_order, units, None, 0, whole, 0, key, 0, estimate)

    # Without gaps the ranks of y never change, and a permutation is one matrix product.
    complete = n_present == n
    x_ranks, y_ranks = (cells[complete] >> 1).astype(np.float64), centred_ranks(y_order, n).astype(np.float64)
    norms = np.sqrt(np.einsum("ij,ij->i", x_ranks, x_ranks) * np.square(y_ranks).sum())
    products = _permuted_products(y_ranks, x_ranks, key)
    gapped = cells[~complete]

    def fill(start: int, out: Floats) -> None:
        if len(x_ranks):
            out[:, complete] = np.clip(_quotient(products(start, len(out)), norms), -1, 1)
        if len(gapped):
            part = np.empty((len(out), len(gapped)))
            _core.shuffles.spearman(gapped, y_order, key, start, part)
            out[:, ~complete] = part

    with single_blas():
        steps = (n + 100) * (6 + len(x_ranks) // 4 + 4 * len(gapped))
        distribution = resample(fill, shape, steps, workers, progress)
    used = n_present.astype(np.intp)
    pvalues = permutation_pvalues(estimate[0], distribution, used, alternative)
    return Permutation(columns.names, estimate[0], *pvalues, distribution, used, alternative)


def permutation_two_sample(
    a: ArrayLike,
    b: ArrayLike,
    *,
    statistic: str = "mean",
    alternative: str = "two-sided",
    n_resamples: int = 10_000,
    rng: Seed = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Permutation:
    """Test whether two independent samples differ, column by column, by permuting their rows between them.

    Parameters
    ----------
    a, b : arrays or DataFrames, with the same columns
        NaN is dropped for its column alone.
    statistic : {"mean", "rank"}
        The mean of ``a`` less that of ``b``; or the same for their joint ranks, which is the permutation form
        of the Mann–Whitney test.
    alternative : {"two-sided", "less", "greater"}
        "less" says that ``a`` lies below ``b``. The two-sided test is on the absolute difference.
    n_resamples, rng, workers, progress
        As for `bootstrap_spearman`.

    Returns
    -------
    Permutation
        With ``estimate``, ``pvalue`` and ``adjusted_pvalue`` for each column.

    Raises
    ------
    InputError
        If the samples have different columns, or a mean is asked of infinite values.

    Examples
    --------
    >>> import numpy as np
    >>> from mscfast.stats import permutation_two_sample
    >>> a, b = np.random.default_rng(0).normal(size=(2, 100))
    >>> permutation_two_sample(a - 1, b, alternative="less", n_resamples=999, rng=1).pvalue
    array([0.001])
    """
    first, second = two_samples(a, b)
    alternative = one_of("alternative", alternative, ALTERNATIVES)
    m = len(first.names)
    shape = (resample_count(n_resamples, m), m)
    # Only the rows of the later sample need a draw, so the smaller one goes last.
    sign = 1 if len(first.values) <= len(second.values) else -1
    larger, smaller = (second.values, first.values)[::sign]
    pooled = np.concatenate([larger, smaller])
    check_size("a together with b", len(pooled))
    present = ~np.isnan(pooled.T)
    n = present.sum(axis=1)
    if one_of("statistic", statistic, ("mean", "rank")) == "rank":
        orders, _ = column_orders(pooled, np.arange(len(pooled)), workers)
        centred = np.array([centred_ranks(orders[j, : n[j]], len(pooled)) / 2 for j in range(m)])
    else:
        check_finite("a", first)
        check_finite("b", second)
        centred = _centred(pooled)
    gapped = n < len(pooled)
    columns = np.concatenate([centred, present[gapped]])
    in_smaller = np.repeat([0.0, 1.0], [len(larger), len(smaller)])
    products = _permuted_products(in_smaller, columns, seed_key(rng))
    squares = np.einsum("ij,ij->i", centred, centred)

    def compare(sums: Floats) -> tuple[Floats, Floats]:
        """Turn the smaller sample's sums into differences of means, and into correlations with the sample."""
        size = np.full((len(sums), m), float(len(smaller)))
        size[:, gapped] = sums[:, m:]
        balance = size * (n - size) / np.maximum(n, 1)
        total = sign * sums[:, :m]
        return _quotient(total, balance), _quotient(total, np.sqrt(balance * squares))

    def fill(start: int, out: Floats) -> None:
        out[:] = products(start, len(out))

    with single_blas():
        steps = (len(pooled) + 100) * (6 + len(columns) // 4)
        distribution, correlations = compare(
            resample(fill, (shape[0], len(columns)), steps, workers, progress)
        )
        estimate, observed = compare(in_smaller[np.newaxis] @ columns.T)
    pvalues = permutation_pvalues(observed[0], correlations, n, alternative)
    return Permutation(first.names, estimate[0], *pvalues, distribution, n, alternative)


def _centred(values: Floats) -> Floats:
    """Return each column as a row less its mean, with 0 for NaN. A constant column becomes exactly 0."""
    missing = np.isnan(values.T)
    shifted = np.where(missing, 0, values.T - np.fmin.reduce(values)[:, np.newaxis])
    means = shifted.sum(axis=1, keepdims=True) / np.maximum((~missing).sum(axis=1, keepdims=True), 1)
    return np.where(missing, 0, shifted - means)
