"""Sets of predictors that are so alike that none of them may add much to the rest."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from mscfast.common.checks import Floats, Indices
from mscfast.selection.conditional import rank_shares

LEAST_CORRELATION = 0.6


def collinear_groups(x: Floats) -> list[Indices]:
    """Return the sets of two or more columns that average linkage joins at a Spearman |ρ| of 0.6 or more."""
    if x.shape[1] < 2:
        return []
    correlations = np.asarray(np.corrcoef([rank_shares(column) for column in x.T]))
    distances = 1 - np.abs(correlations[np.triu_indices(len(correlations), 1)])
    labels = fcluster(linkage(distances, "average"), 1 - LEAST_CORRELATION, "distance")
    groups = (np.flatnonzero(labels == label) for label in dict.fromkeys(labels))
    return [group for group in groups if len(group) > 1]
