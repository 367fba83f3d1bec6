"""Agreement among raters, from a matrix of raters by pictures with NaN where there is no answer."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from mscfast.reference.streams import Stream

Floats = NDArray[np.float64]


def pairs(ratings: Floats, least: int) -> tuple[Floats, Floats]:
    """Return each answer's part in its rater's Spearman correlations with the others, and in their number."""
    products, squares = np.zeros((2, *ratings.shape))
    for a, b in permutations(range(len(ratings)), 2):
        shared = ~np.isnan(ratings[a] + ratings[b])
        x, y = (rankdata(ratings[rater, shared]) - (shared.sum() + 1) / 2 for rater in (a, b))
        if shared.sum() >= least and x.any() and y.any():
            x, y = x / np.linalg.norm(x), y / np.linalg.norm(y)
            products[a, shared] += x * y
            squares[a, shared] += (x**2 + y**2) / 2
    return products, squares


def split_half(ratings: Floats, key: int, index: int) -> float:
    """Return Pearson's r between the picture means of two random halves of the raters."""
    stream, chosen = Stream(key, index), np.zeros(len(ratings), bool)
    for rater in range(len(ratings)):
        chosen[rater] = stream.below(len(ratings) - rater) < len(ratings) // 2 - chosen.sum()
    seen = ~np.isnan(ratings)
    both = seen[chosen].any(axis=0) & seen[~chosen].any(axis=0)
    x, y = (np.nanmean(ratings[half][:, both], axis=0) for half in (chosen, ~chosen))
    return float(np.corrcoef(x, y)[0, 1]) if both.sum() >= 3 and np.ptp(x) and np.ptp(y) else np.nan
