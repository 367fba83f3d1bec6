"""Truncated-Gaussian fits as users run them, with SciPy, and as an expert would, for many at once."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr


def _start_and_bounds(counts, method):
    size, shares = counts.shape[1], counts / counts.sum(axis=1, keepdims=True)
    mean = shares @ np.arange(1, size + 1)
    spread = np.sqrt(np.maximum(shares @ np.arange(1, size + 1) ** 2 - mean**2, 0.25))
    bounds = np.array([[0.5, size + 0.5], [0.5, np.inf if method == "msc" else size]])
    return shares, np.column_stack([mean, spread]), bounds


def scipy_fits(counts, method):
    """Run Nelder and Mead's search on each histogram, as the paper does."""
    shares, starts, bounds = _start_and_bounds(counts, method)
    edges = np.arange(counts.shape[1] + 1) + 0.5

    def objective(point, p):
        below = ndtr((edges - point[0]) / point[1])
        q = (below[1:] - below[:-1]) / (below[-1] - below[0])
        if method == "msc":
            return np.sqrt((p - q) @ (p - q)) + 0.1 * point[1] + 0.01 / point[1]
        return -p @ np.log(q + 1e-300)

    rows = zip(starts, shares, strict=True)
    return np.array([minimize(objective, x, (p,), "Nelder-Mead", bounds=bounds).x for x, p in rows])


def numpy_fits(counts, method, tolerance=1e-4):
    """Take Gauss–Newton or Fisher scoring steps for every histogram that is still moving."""
    shares, points, bounds = _start_and_bounds(counts, method)
    edges, moving = np.arange(counts.shape[1] + 1)[:, np.newaxis] + 0.5, np.arange(len(counts))
    for _ in range(200):
        p, (mu, sigma) = shares[moving].T, points[moving].T
        z = (edges - mu) / sigma
        density = np.exp(-0.5 * z * z) / (-np.sqrt(2 * np.pi) * sigma)
        q, by_mu, by_sigma = (values[1:] - values[:-1] for values in (ndtr(z), density, density * z))
        mass = q.sum(axis=0)
        q /= mass
        by_mu, by_sigma = ((slope - q * slope.sum(axis=0)) / mass for slope in (by_mu, by_sigma))
        error = p - q
        weight = 1 / (np.linalg.norm(error, axis=0) if method == "msc" else q).clip(1e-12)
        u, v = by_mu * weight, by_sigma * weight
        pairs = (u, by_mu), (u, by_sigma), (v, by_sigma), (u, error), (v, error)
        a, b, c, down_mu, down_sigma = (np.einsum("ij,ij->j", *pair) for pair in pairs)
        if method == "msc":
            c, down_sigma = c + 0.02 / sigma**3, down_sigma - 0.1 + 0.01 / sigma**2
        free_mu = (mu + (c * down_mu - b * down_sigma) / (a * c - b * b)).clip(*bounds[0])
        new_sigma = (sigma + ((down_sigma - b * (free_mu - mu)) / c).clip(-sigma / 2, sigma)).clip(*bounds[1])
        new_mu = (mu + (down_mu - b * (new_sigma - sigma)) / a).clip(*bounds[0])
        points[moving] = np.column_stack([new_mu, new_sigma])
        moving = moving[np.maximum(np.abs(new_mu - mu), np.abs(new_sigma - sigma)) > tolerance]
        if not len(moving):
            break
    return points
