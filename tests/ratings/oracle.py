"""The two objectives and the published search, from SciPy alone."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr


def objective(counts, mu, sigma, method):
    """For many histograms at once. The likelihood is per vote."""
    z = (np.arange(counts.shape[1] + 1) + 0.5 - mu[:, None]) / sigma[:, None]
    q = np.where(z[:, :-1] > 0, -np.diff(ndtr(-z)), np.diff(ndtr(z)))
    q /= q.sum(axis=1, keepdims=True)
    p = counts / counts.sum(axis=1, keepdims=True)
    if method == "msc":
        return np.linalg.norm(p - q, axis=1) + 0.1 * sigma + 0.01 / sigma
    return -(p * np.log(np.maximum(q, 1e-300))).sum(axis=1)


def scipy_fit(counts, method="msc"):
    """For one histogram, with as little work as an evaluation allows."""
    size, votes = len(counts), counts.sum()
    p, edges, k = counts / votes, np.arange(size + 1) + 0.5, np.arange(1, size + 1)
    most_sigma = np.inf if method == "msc" else size

    def walled(point):
        mu, sigma = point
        if not (0.5 <= mu <= size + 0.5 and 0.5 <= sigma <= most_sigma):
            return np.inf
        below = ndtr((edges - mu) / sigma)
        q = (below[1:] - below[:-1]) / (below[-1] - below[0])
        if method == "msc":
            return np.sqrt((p - q) @ (p - q)) + 0.1 * sigma + 0.01 / sigma
        return -p @ np.log(q + 1e-300)

    mean = p @ k
    start = [mean, max(np.sqrt(counts @ (k - mean) ** 2 / (votes - 1)), 0.5)]
    return minimize(walled, start, method="Nelder-Mead")
