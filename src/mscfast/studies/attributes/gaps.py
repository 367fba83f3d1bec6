"""Filling a few missing attribute values, so that their rows stay in the study."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mscfast.common.checks import Floats

_SHRINKAGE = 1e-3  # keeps the correlations of exact repeats invertible


@dataclass(frozen=True)
class GapFiller:
    """Fills a gap by the attribute's regression on the row's other attributes. The response has no part.

    A plain mean would not do: the attribute's correlates would then seem to add what it no longer tells.
    """

    mean: Floats
    sd: Floats
    low: Floats
    high: Floats
    correlations: Floats

    @classmethod
    def learn(cls, values: Floats) -> Self:
        """Learn from a table, rows × attributes, with NaN for its gaps."""
        mean, sd, gaps = np.nanmean(values, axis=0), np.nanstd(values, axis=0), np.isnan(values)
        scores = np.where(gaps, 0, (values - mean) / sd)
        shares = np.sqrt(1 - gaps.mean(axis=0))
        correlations = scores.T @ scores / len(scores) / np.outer(shares, shares)
        return cls(mean, sd, np.nanmin(values, axis=0), np.nanmax(values, axis=0), correlations)

    def filled(self, values: Floats) -> Floats:
        """Return the table without gaps. A filled value lies within the attribute's known range."""
        gaps = np.isnan(values)
        rows = np.flatnonzero(gaps.any(axis=1))
        if not len(rows):
            return values
        precision = np.linalg.inv(self.correlations + _SHRINKAGE * np.eye(len(self.mean)))
        pulls = np.where(gaps[rows], 0, (values[rows] - self.mean) / self.sd) @ precision
        patterns, pattern_of = np.unique(gaps[rows], axis=0, return_inverse=True)
        values = values.copy()
        for number, lacking in enumerate(patterns):
            these = pattern_of == number
            scores = np.linalg.solve(precision[np.ix_(lacking, lacking)], -pulls[np.ix_(these, lacking)].T).T
            expected = self.mean[lacking] + self.sd[lacking] * scores
            values[np.ix_(rows[these], lacking)] = expected.clip(self.low[lacking], self.high[lacking])
        return values
