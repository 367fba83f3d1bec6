"""Permutation tests of many columns at once: against a score, and between two samples."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast import _core
from mscfast.common.blas import single_blas
from mscfast.common.checks import Floats, Indices, float_array, one_of
from mscfast.common.runner import Progress
from mscfast.common.seeds import Seed, seed_key
from mscfast.stats.pvalues import ALTERNATIVES, Permutation, permutation_pvalues
from mscfast.stats.ranks import Codes, centred_ranks, column_orders, rank_table
from mscfast.stats.resampling import BUNDLE, resample, resample_count
from mscfast.stats.samples import as_columns, check_aligned, check_finite, check_size, two_samples

_BLOCK = 4 * BUNDLE  # permutations enough to repay one reading of the columns


def _rank_products(ranks: Codes, columns: Codes, key: int) -> Callable[[int, Floats], None]:
    """Return ``fill(start, out)``, which multiplies the permutations of ``ranks`` with the ``columns``."""
    kernel, (m, n) = _core.shuffles, columns.shape
    if n <= kernel.MOST_SHORT_ROWS:
        padded = np.zeros((m + -m % kernel.PANEL, n + n % 2), np.int16)
        padded[:m, :n] = columns
        pairs = padded.view(np.int32).reshape(-1, kernel.PANEL, padded.shape[1] // 2)
        return partial(kernel.rank_products, ranks.astype(np.int16), pairs.transpose(0, 2, 1).copy(), key)

    values, factors = ranks.astype(np.float64), columns.T.astype(np.float64)
    block = min(m, _BLOCK)

    def fill(start: int, out: Floats) -> None:
        permuted = np.empty((min(block, len(out)), n))
        for first in range(0, len(out), block):
            part = permuted[: len(out) - first]
            kernel.permute(values, key, start + first, part)
            np.matmul(part, factors, out=out[first : first + block])

    return fill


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
    x_ranks, y_ranks = cells[complete] >> 1, centred_ranks(y_order[np.newaxis], whole[1:])[0]
    x_squares = np.einsum("ij,ij->i", x_ranks, x_ranks, dtype=np.float64)
    norms = np.sqrt(x_squares * np.square(y_ranks, dtype=np.float64).sum())
    multiply = _rank_products(y_ranks, x_ranks, key)
    gapped = cells[~complete]

    def fill(start: int, out: Floats) -> None:
        if len(x_ranks):
            part = np.empty((len(out), len(x_ranks)))
            multiply(start, part)
            out[:, complete] = np.clip(_quotient(part, norms), -1, 1)
        if len(gapped):
            part = np.empty((len(out), len(gapped)))
            _core.shuffles.spearman(gapped, y_order, key, start, part)
            out[:, ~complete] = part

    with single_blas():
        steps = (n + 100) * (3 + len(x_ranks) // 16 + 4 * len(gapped))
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
    missing = np.isnan(pooled)
    n = len(pooled) - np.count_nonzero(missing, axis=0)
    if one_of("statistic", statistic, ("mean", "rank")) == "rank":
        centred = centred_ranks(*column_orders(pooled, np.arange(len(pooled)), workers)).T / 2
    else:
        check_finite("a", first)
        check_finite("b", second)
        centred = _centred(pooled, missing, n)
    gapped = n < len(pooled)
    columns = np.ascontiguousarray(np.hstack([centred, ~missing[:, gapped]]) if gapped.any() else centred)
    squares = np.einsum("ij,ij->j", centred, centred)

    def compare(sums: Floats) -> tuple[Floats, Floats]:
        """Turn the smaller sample's sums into differences of means, and into correlations with the sample."""
        size = np.full((len(sums) if gapped.any() else 1, m), float(len(smaller)))
        size[:, gapped] = sums[: len(size), m:]
        balance = size * (n - size) / np.maximum(n, 1)
        total = sign * sums[:, :m]
        return _quotient(total, balance), _quotient(total, np.sqrt(balance * squares))

    fill = partial(_core.shuffles.sample_sums, columns, len(smaller), seed_key(rng))
    steps = (len(pooled) + 100) * (2 + columns.shape[1] // 32)
    sums = resample(fill, (shape[0], columns.shape[1]), steps, workers, progress, least=_BLOCK)
    distribution, correlations = compare(sums)
    estimate, observed = compare(columns[len(larger) :].sum(axis=0, keepdims=True))
    pvalues = permutation_pvalues(observed[0], correlations, n, alternative)
    return Permutation(first.names, estimate[0], *pvalues, distribution, n, alternative)


def _centred(values: Floats, missing: NDArray[np.bool_], counts: Indices) -> Floats:
    """Take each column's mean from it in place, and put 0 for NaN. A constant column becomes exactly 0."""
    values -= np.fmin.reduce(values)
    values[missing] = 0
    values -= values.sum(axis=0) / np.maximum(counts, 1)
    values[missing] = 0
    return values
