"""The result of a permutation test, and p-values adjusted for several tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mscfast.common.checks import Floats, Indices, float_array
from mscfast.common.errors import InputError
from mscfast.stats.results import ByColumn

ALTERNATIVES = ("two-sided", "less", "greater")
# Correlations that differ by less are equal but for rounding.
_TIE = 1e-13


@dataclass(frozen=True, repr=False, eq=False)
class Permutation(ByColumn):
    """Permutation tests of m columns.

    ``plot()`` draws the estimates against their permutations, and ``plot(column=name)`` one histogram.

    Attributes
    ----------
    names : tuple of str
    estimate : ndarray of length m
    pvalue : ndarray of length m
        (1 + permutations at least as extreme) / (1 + permutations). NaN for a constant column.
    adjusted_pvalue : ndarray of length m
        The same, counted on the most extreme of all columns in each permutation. It holds the chance of any
        false finding to the chosen level, and loses less power than Bonferroni where columns are correlated.
    distribution : ndarray, permutations × m
        The statistic in each permutation.
    n : ndarray of length m
        The rows that were used, once missing values were dropped.
    alternative : {"two-sided", "less", "greater"}
    """

    _FIGURES = ("estimate", "pvalue", "adjusted_pvalue", "n")

    names: tuple[str, ...]
    estimate: Floats
    pvalue: Floats
    adjusted_pvalue: Floats
    distribution: Floats
    n: Indices
    alternative: str

    def _title(self) -> str:
        return f"Permutation tests ({self.alternative}), from {len(self.distribution):,} permutations"


def permutation_pvalues(
    observed: Floats, permuted: Floats, n: Indices, alternative: str
) -> tuple[Floats, Floats]:
    """Return plain and max-statistic p-values of correlations, each of which rests on ``n`` rows."""
    # On this scale every column has variance one under the null, however many values it lacks.
    spread = np.sqrt(np.maximum(n - 1, 1))
    if alternative == "two-sided":
        observed, scores = np.abs(observed), np.abs(permuted)
    else:
        observed, scores = (observed, permuted.copy()) if alternative == "greater" else (-observed, -permuted)
    scores *= spread
    bar = (observed - _TIE) * spread
    plain = (1 + (scores >= bar).sum(axis=0)) / (1 + len(scores) - np.isnan(scores).sum(axis=0))
    highest = np.sort(np.fmax.reduce(scores, axis=1, initial=-np.inf))
    adjusted = (1 + len(highest) - np.searchsorted(highest, bar)) / (1 + len(highest))
    plain[np.isnan(observed)] = np.nan
    return plain, np.maximum(adjusted, plain)


def holm(pvalues: ArrayLike) -> Floats:
    """Adjust p-values for several tests by Holm's step-down method. NaN stays, and counts as no test.

    Returns
    -------
    ndarray
        The adjusted p-values, in the order given.

    Raises
    ------
    InputError
        If a p-value lies outside 0 to 1.

    References
    ----------
    Holm, "A simple sequentially rejective multiple test procedure", 1979.

    Examples
    --------
    >>> from mscfast.stats import holm
    >>> holm([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    values = float_array("pvalues", pvalues)
    if ((values < 0) | (values > 1)).any():
        raise InputError("pvalues must lie from 0 to 1.")
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    adjusted = np.full(len(values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
