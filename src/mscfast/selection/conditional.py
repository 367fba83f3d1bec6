"""Redrawing predictors given the others: their regression on those, plus another case's residual.

Everything is on normal scores, so that skew and any rising transformation of a column change nothing.
"""

from collections.abc import Sequence
from math import comb

import numpy as np
from scipy.special import ndtri

from mscfast.common.checks import Floats, Indices
from mscfast.forest.redraws import POOL, Redraws
from mscfast.selection.sample import Sample

_RIDGE = 1e-7  # lets exact repeats through, with residuals of zero
_BAND = 40  # independent cases in a band of like expected values
_MOST_BANDS = 10
_MOST_CELLS = 20_000_000  # of a regression with curves or products
_PENALTY = 3  # on the log-likelihood scale of AIC, which has 2: curves come in only on good evidence


def rank_shares(column: Floats) -> Floats:
    """Return the share of the values that lie below each one, with half of its ties."""
    _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    return np.asarray(((np.cumsum(counts) - counts / 2) / len(column))[places])


def _standardised(values: Floats) -> Floats:
    spread = values.std(axis=0)
    return np.asarray(
        (values - values.mean(axis=0)) / np.where(spread > 1e-12 * np.abs(values).max(axis=0), spread, np.inf)
    )


class _Regressions:
    """The regression of any set of predictors on the terms that hold none of them, from one inverse.

    The first terms are the predictors themselves. ``sources`` has the two predictors behind each term.
    """

    def __init__(self, terms: Floats, sources: Indices) -> None:
        self._sources = sources
        self._precision = np.linalg.inv(terms.T @ terms / len(terms) + _RIDGE * np.eye(terms.shape[1]))
        self._weighted = terms @ self._precision

    def residuals(self, columns: Indices) -> Floats:
        """Return the residuals of these predictors, which are in ascending order."""
        own = np.flatnonzero(np.isin(self._sources, columns).any(axis=0))
        inverse = np.linalg.inv(self._precision[np.ix_(own, own)])
        return np.asarray(self._weighted[:, own] @ inverse[:, : len(columns)])


def _n_terms(predictors: int, richness: int) -> int:
    """Count the terms: scores alone, with raw values and squares too, or also with every pair's product."""
    return (predictors, 3 * predictors, 3 * predictors + comb(predictors, 2))[richness]


class Conditionals:
    """How each predictor of a sample depends on the others. ``scores`` are the predictors' normal scores."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self.scores = _standardised(ndtri(np.column_stack([rank_shares(column) for column in sample.x.T])))
        self._fitted: dict[int, _Regressions] = {}
        self._independent = np.array([self._independent_cases(column) for column in self.scores.T])

    def _independent_cases(self, column: Floats) -> float:
        """Return about how many cases a column is worth. A property of the item is worth the items."""
        count = float(len(column))
        for codes in self._sample.held_out if self._sample.case_of is None else ():
            sizes = np.bincount(codes)
            between = (np.square(np.bincount(codes, column)) / sizes).sum() / len(column)
            count = min(count, len(sizes) / max(between, 1e-3) ** 2)
        return count

    def _regressions(self, richness: int) -> _Regressions:
        if richness not in self._fitted:
            scores, width = self.scores, self.scores.shape[1]
            terms, sources = [scores], np.tile(np.arange(width), (2, 3 if richness else 1))
            if richness:
                terms += [_standardised(self._sample.x), _standardised(scores**2)]
            if richness > 1:
                first, second = pairs = np.triu_indices(width, 1)
                terms.append(_standardised(scores[:, first] * scores[:, second]))
                sources = np.hstack([sources, pairs])
            self._fitted[richness] = _Regressions(np.hstack(terms), sources)
        return self._fitted[richness]

    def _residuals(self, columns: Indices, independent: float) -> Floats:
        """Regress on the others' scores, and on curves and products of them where these fit far better."""
        (count, width), fits, costs = self.scores.shape, [], []
        for richness in range(3):
            size, whole = _n_terms(width - len(columns), richness), _n_terms(width, richness)
            if richness and not (
                0 < 2 * size < independent and whole * max(count, 10 * whole) <= _MOST_CELLS
            ):
                break
            fits.append(self._regressions(richness).residuals(columns))
            costs.append(independent * np.log(fits[-1].var(axis=0) + _RIDGE) + _PENALTY * size)
        return np.asarray(np.choose(np.argmin(costs, axis=0), fits))

    def redraws(self, groups: Sequence[Indices]) -> Redraws:
        """Return the redraws of groups of predictors that do not overlap, each in ascending order."""
        count, width = self.scores.shape
        most_pools = count // POOL + _MOST_BANDS
        redraws = Redraws(
            groups=tuple(groups),
            expected=np.zeros((count, width), np.float32),
            pool_of=np.zeros((count, len(groups)), np.uint32),
            pools=np.zeros((width, most_pools, POOL), np.float32),
            pool_sizes=np.zeros((len(groups), most_pools), np.uint8),
        )
        for group, columns in enumerate(groups):
            independent = self._independent[columns].min()
            residuals = self._residuals(columns, independent)
            expected = self.scores[:, columns] - residuals
            bands = int(np.clip(independent // _BAND, 1, _MOST_BANDS)) if len(columns) < width else 1
            pool, place = _pools(_main_axis(expected), _main_axis(residuals), bands)
            redraws.expected[:, columns], redraws.pool_of[:, group] = expected, pool
            redraws.pools[columns[:, None], pool, place] = residuals.T
            redraws.pool_sizes[group] = np.bincount(pool, minlength=most_pools)
        return redraws

    def original(self, scores: Floats, column: int) -> Floats:
        """Turn normal scores of a column back into its own units."""
        levels, first = np.unique(self.scores[:, column], return_index=True)
        return np.asarray(np.interp(scores, levels, self._sample.x[first, column]))


def _main_axis(values: Floats) -> Floats:
    return np.asarray(values @ np.linalg.eigh(values.T @ values)[1][:, -1])


def _pools(expected: Floats, residuals: Floats, bands: int) -> tuple[Indices, Indices]:
    """Return each case's pool, and its place there.

    Cases swap residuals only within a band of like expected values, because near the end of a rating scale
    residuals are smaller and lopsided. A band is dealt into pools in the order of its residuals, so that each
    pool has their whole spread and nothing is left to chance.
    """
    pool, place = np.empty((2, len(expected)), np.intp)
    used = 0
    # Rounding keeps the noise of a regression on nothing from sorting the cases by their own values.
    for band in np.array_split(np.argsort(expected.round(4), kind="stable"), bands):
        ordered, count = band[np.argsort(residuals[band], kind="stable")], -(-len(band) // POOL)
        place[ordered], pool[ordered] = np.divmod(np.arange(len(band)), count)
        pool[ordered] += used
        used += count
    return pool, place
