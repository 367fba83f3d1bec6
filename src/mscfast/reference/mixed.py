"""Mixed models, written plainly: dense matrices and a general optimiser."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from mscfast.common.checks import Floats, Indices


class Fit(NamedTuple):
    """The best fit at given ratios of each term's variance to the residual one."""

    log_likelihood: float
    variances: Floats  # of the terms, and last the residual
    estimates: Floats
    std_errors: Floats
    effects: list[Floats]


def random_matrix(levels: Indices, values: Floats) -> Floats:
    """Return a grouping's columns of Z: each row's values, in the columns of its level."""
    marks = levels[:, np.newaxis] == np.arange(levels.max() + 1)
    return np.asarray(marks[:, :, np.newaxis] * values[:, np.newaxis]).reshape(len(levels), -1)


def _least_squares(shared: Floats, y: Floats, x: Floats, reml: bool) -> tuple[Fit, Floats]:
    """Fit by generalised least squares, and return also the residuals times the rows' precision."""
    covariance = np.eye(len(y)) + shared
    precision = np.linalg.inv(covariance)
    information = x.T @ precision @ x
    estimates = np.asarray(np.linalg.solve(information, x.T @ precision @ y), np.float64)
    residuals = y - x @ estimates
    df = len(y) - x.shape[1] if reml else len(y)
    variance = residuals @ precision @ residuals / df
    deviance = np.linalg.slogdet(covariance)[1] + df * (1 + np.log(2 * np.pi * variance))
    if reml:
        deviance += np.linalg.slogdet(information)[1]
    errors = np.sqrt(variance * np.linalg.inv(information).diagonal())
    return Fit(-deviance / 2, np.array([variance]), estimates, errors, []), precision @ residuals


def log_likelihood(shared: Floats, y: Floats, x: Floats, reml: bool) -> float:
    """Return the highest log-likelihood if the rows share this covariance, in residual variances."""
    return _least_squares(shared, y, x, reml)[0].log_likelihood


def fit_at(ratios: Floats, y: Floats, x: Floats, terms: Sequence[Indices], reml: bool) -> Fit:
    """Fit random intercepts. Each term gives every row's level, numbered from 0."""
    pairs = list(zip(ratios, terms, strict=True))
    shared = np.sum([ratio * (levels[:, np.newaxis] == levels) for ratio, levels in pairs], axis=0)
    fit, scores = _least_squares(shared, y, x, reml)
    effects = [ratio * np.bincount(levels, scores) for ratio, levels in pairs]
    return fit._replace(variances=np.append(ratios, 1) * fit.variances, effects=effects)


def fit_mixed(y: Floats, x: Floats, terms: Sequence[Indices], reml: bool = True) -> Fit:
    """Search for the ratios with the highest likelihood."""

    def loss(ratios: Floats) -> float:
        return -fit_at(ratios, y, x, terms, reml).log_likelihood

    best = minimize(
        loss,
        np.ones(len(terms)),
        method="L-BFGS-B",
        bounds=Bounds(0, np.inf),
        tol=1e-14,
    )
    return fit_at(best.x, y, x, terms, reml)


def laplace(answers: Indices, latent: Floats, z: Floats, thresholds: Floats, noise: Any) -> float:
    """Return Laplace's log-likelihood of ordered answers, where ``z`` multiplies standard normal effects.

    ``noise`` is a SciPy distribution. Newton's method finds the mode, with derivatives by differences.
    """
    cuts, effects, nudge = np.concatenate([[-np.inf], thresholds, [np.inf]]), np.zeros(z.shape[1]), 1e-3
    for _ in range(15):
        shifted = latent + z @ effects + nudge * np.array([[-1], [0], [1]])
        below, here, above = np.log(
            noise.cdf(cuts[answers + 1] - shifted) - noise.cdf(cuts[answers] - shifted)
        )
        curvature = np.eye(len(effects)) + z.T * (2 * here - below - above) / nudge**2 @ z
        effects = effects + np.linalg.solve(curvature, z.T @ (above - below) / (2 * nudge) - effects)
    return float(here.sum() - effects @ effects / 2 - np.linalg.slogdet(curvature)[1] / 2)
