"""The linear mixed model, written plainly: dense matrices and a general optimiser."""

from collections.abc import Sequence
from typing import NamedTuple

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
    return (marks[:, :, np.newaxis] * values[:, np.newaxis]).reshape(len(levels), -1)


def fit_at(ratios: Floats, y: Floats, x: Floats, terms: Sequence[Indices], reml: bool) -> Fit:
    """Fit by generalised least squares. Each term gives every row's level, numbered from 0."""
    covariance = np.eye(len(y))
    for ratio, levels in zip(ratios, terms, strict=True):
        covariance += ratio * (levels[:, np.newaxis] == levels)
    precision = np.linalg.inv(covariance)
    information = x.T @ precision @ x
    estimates = np.asarray(np.linalg.solve(information, x.T @ precision @ y), np.float64)
    residuals = y - x @ estimates
    df = len(y) - x.shape[1] if reml else len(y)
    variance = residuals @ precision @ residuals / df
    deviance = np.linalg.slogdet(covariance)[1] + df * (1 + np.log(2 * np.pi * variance))
    if reml:
        deviance += np.linalg.slogdet(information)[1]
    return Fit(
        -deviance / 2,
        np.append(ratios, 1) * variance,
        estimates,
        np.sqrt(variance * np.linalg.inv(information).diagonal()),
        [
            ratio * np.bincount(levels, precision @ residuals)
            for ratio, levels in zip(ratios, terms, strict=True)
        ],
    )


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
