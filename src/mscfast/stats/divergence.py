"""The Jensen–Shannon divergence, for histograms and for densities on a grid."""

import numpy as np

from mscfast.common.checks import Floats


def jensen_shannon(p: Floats, q: Floats) -> Floats:
    """Return the divergence in bits between shares that sum to one along the last axis."""
    mixture = (p + q) / 2
    divergence: Floats = np.clip(_entropy(mixture) - (_entropy(p) + _entropy(q)) / 2, 0, 1)
    return divergence


def _entropy(shares: Floats) -> Floats:
    entropy: Floats = -(shares * np.log2(np.maximum(shares, 1e-300))).sum(axis=-1)
    return entropy
