"""Figures for whole terms: F tests, and variance inflation factors."""

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats
from mscfast.mixed.coding import INTERCEPT
from mscfast.mixed.fit import Fit
from mscfast.mixed.inference import FTest, f_test


def term_weights(fit: Fit) -> dict[str, Floats]:
    """Return the rows of weights that are all zero if a term has no effect.

    They are the term's coefficients when each factor is coded by differences from its baseline, centred so
    that the other terms are averaged over its levels.
    """
    design, weights = fit.design, fit.weights.copy()
    if len({*design.terms} - {INTERCEPT}) == 1:
        # Any rows give the same F. These, as in a sequential test, give lmerTest's degrees of freedom too.
        weights[:, : len(weights)] = np.diag(1 / design.triangle.diagonal())
    elif any(coding.levels is not None for coding in design.codings.values()):
        centred = design.matrix(design.formula.fixed, design.table, "centred").values
        weights[:, : len(weights)] = np.linalg.inv(design.basis.T @ centred)
    terms = np.array(design.terms)
    return {term: weights[terms == term] for term in dict.fromkeys(design.terms) if term != INTERCEPT}


def anova(fit: Fit) -> pd.DataFrame:
    """Return the type III test of each term."""
    tests = {term: f_test(fit.solution, weights) for term, weights in term_weights(fit).items()}
    return pd.DataFrame(list(tests.values()), pd.Index(list(tests), name="term"), list(FTest._fields))


def inflation_factors(fit: Fit) -> "pd.Series[float]":
    """Return Fox and Monette's (1992) factors, from the covariance of the estimates."""
    terms = np.array(fit.design.terms)
    weights, terms = fit.weights[terms != INTERCEPT], terms[terms != INTERCEPT]
    covariance = weights @ fit.solution.covariance @ weights.T
    correlations = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    inverse, factors = np.linalg.pinv(correlations), {}
    for term in dict.fromkeys(terms.tolist()):
        own = np.ix_(terms == term, terms == term)
        factors[term] = np.linalg.det(correlations[own] @ inverse[own])
    return pd.Series(factors, name="vif", dtype=float).rename_axis("term")
