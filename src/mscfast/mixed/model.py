"""Fitting a linear mixed model to a table, and the fitted model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.linalg

from mscfast.common.blas import single_blas
from mscfast.common.checks import Floats
from mscfast.common.display import Displayed
from mscfast.common.errors import InputError
from mscfast.mixed.equations import Equations
from mscfast.mixed.fixed import INTERCEPT, Predictor, model_matrix, numbers, orthonormalise, predictor
from mscfast.mixed.likelihood import Solution, least_squares, maximise
from mscfast.mixed.terms import (
    RESIDUAL,
    Effects,
    Frame,
    Term,
    as_frame,
    code_terms,
    column,
    label_effects,
    label_variances,
    name_list,
    random_part,
    term_columns,
)

_FEW_LEVELS = 5


class Design(NamedTuple):
    """A model and its rows, as arrays: all that a refit needs."""

    response: str
    y: Floats
    predictors: list[Predictor]
    basis: Floats
    triangle: Floats  # the model matrix is basis @ triangle
    terms: list[Term]
    row_labels: pd.Index
    n_dropped: int


@dataclass(frozen=True, repr=False, eq=False)
class MixedModel(Displayed):
    """A fitted linear mixed model. It prints as lme4's summary does.

    Attributes
    ----------
    variances : Series
        By random term, and ``Residual``.
    fixed : DataFrame
        ``estimate``, ``std_error`` and ``t`` of each fixed effect.
    log_likelihood : float
        The restricted one if ``reml``.
    random_effects : dict of Series
        For each term, the predicted effect (BLUP) of each level, in the order of first appearance.
    fitted, residuals : Series
        For the rows that were used. They include the random effects.
    r2_marginal, r2_conditional : float
        Nakagawa's R²: the share of all variance that lies in the fixed effects, and in fixed and random ones.
    icc_adjusted, icc_unadjusted : float
        The random terms' share of the variance, without and with that of the fixed effects in the whole.
    reml, converged : bool
    """

    variances: "pd.Series[float]"
    fixed: pd.DataFrame
    log_likelihood: float
    random_effects: Effects
    fitted: "pd.Series[float]"
    r2_marginal: float
    r2_conditional: float
    icc_adjusted: float
    icc_unadjusted: float
    reml: bool
    converged: bool
    _design: Design

    @property
    def residuals(self) -> "pd.Series[float]":
        """The response less the fitted values."""
        return self.fitted.rsub(self._design.y).rename("residual")

    @property
    def formula(self) -> str:
        """The model as lme4 writes it."""
        fixed = [str(item.name) for item in self._design.predictors]
        random = [f"(1 | {name})" for name in self.random_effects]
        return f"{self._design.response} ~ {' + '.join(['1', *fixed, *random])}"

    @property
    def n_obs(self) -> int:
        """The rows that were used."""
        return len(self.fitted)

    @property
    def n_dropped(self) -> int:
        """The rows that were left out, because they lack a value that the model needs."""
        return self._design.n_dropped

    @property
    def n_levels(self) -> "pd.Series[int]":
        """The number of levels of each random term."""
        return pd.Series([len(term.levels) for term in self._design.terms], list(self.random_effects), int)

    @property
    def n_parameters(self) -> int:
        """The fixed effects and the variances, counted together."""
        return len(self.fixed) + len(self.variances)

    @property
    def aic(self) -> float:
        """Akaike's criterion. Between different fixed effects, compare it only with ``reml=False``."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """Schwarz's criterion. Between different fixed effects, compare it only with ``reml=False``."""
        return float(np.log(self.n_obs) * self.n_parameters - 2 * self.log_likelihood)

    @property
    def singular(self) -> bool:
        """Whether some variance is estimated as zero."""
        return bool((self.variances == 0).any())

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        zero = self.variances.index[self.variances == 0]
        notes = [f"The fit is singular: the variance of {name} is estimated as zero." for name in zero]
        notes += [
            f"{name} has only {count} levels: with fewer than {_FEW_LEVELS}, its variance is uncertain."
            for name, count in self.n_levels.items()
            if count < _FEW_LEVELS
        ]
        if not self.converged:
            notes.append("The fit did not converge: the terms may leave next to no residual variance.")
        if self.n_dropped:
            notes.append(f"{self.n_dropped:,} row(s) with a missing value were left out.")
        return tuple(notes)

    def predict(self, data: Frame, *, random: bool = True) -> Floats:
        """Predict new rows. Unseen levels have effect 0, as all do with ``random=False``."""
        frame, predictors = as_frame("data", data), self._design.predictors
        matrix = model_matrix(predictors, [column(frame, item.name) for item in predictors], len(frame))
        prediction: Floats = matrix @ self.fixed["estimate"].to_numpy()
        return prediction + random_part(self.random_effects, frame) if random else prediction

    def summary(self) -> str:
        """Return the summary as text."""
        return repr(self)

    def _display(self) -> list[str | pd.DataFrame]:
        if self.reml:
            criterion = f"REML criterion at convergence: {-2 * self.log_likelihood:.1f}"
        else:
            criterion = f"AIC {self.aic:.1f}, BIC {self.bic:.1f}, logLik {self.log_likelihood:.1f}"
        scaled = np.quantile(self.residuals, [0, 0.25, 0.5, 0.75, 1]) / np.sqrt(self.variances[RESIDUAL])
        variances = {
            "Name": [INTERCEPT] * len(self.random_effects) + [""],
            "Variance": self.variances,
            "Std.Dev.": self.variances**0.5,
        }
        groups = "; ".join(f"{name}, {count}" for name, count in self.n_levels.items())
        return [
            f"Linear mixed model fit by {'REML' if self.reml else 'maximum likelihood'}",
            f"Formula: {self.formula}",
            f"\n{criterion}\n\nScaled residuals:",
            pd.DataFrame([scaled], index=[""], columns=["Min", "1Q", "Median", "3Q", "Max"]),
            "\nRandom effects:",
            pd.DataFrame(variances).rename_axis(columns="Groups"),
            f"Number of obs: {self.n_obs}, groups: {groups or 'none'}\n\nFixed effects:",
            self.fixed.set_axis(["Estimate", "Std. Error", "t value"], axis=1),
            f"\nR²: marginal {self.r2_marginal:.3f}, conditional {self.r2_conditional:.3f}. "
            f"ICC: adjusted {self.icc_adjusted:.3f}, unadjusted {self.icc_unadjusted:.3f}.",
            *self.notes,
        ]


def _labels(predictors: list[Predictor]) -> list[str]:
    return [INTERCEPT, *(label for item in predictors for label in item.labels())]


def _design(frame: pd.DataFrame, response: str, fixed: list[str], random: list[str]) -> Design:
    grouping = [part for term in random for part in term_columns(frame, term)]
    if response in fixed + grouping:
        raise InputError(f"The response {response} cannot also be a fixed effect or a random term.")
    used = {name: column(frame, name) for name in [response, *fixed, *grouping]}
    complete = ~np.any([pd.isna(values.array) for values in used.values()], axis=0)
    if not complete.any():
        empty = "".join(f" {name} is empty." for name, values in used.items() if values.isna().all())
        raise InputError(f"No row has a value in every column of the model.{empty}")
    if not complete.all():
        frame = frame.loc[complete, list(used)]
        used = {name: frame[name] for name in used}
    y = numbers(used[response])
    predictors = [predictor(used[name]) for name in fixed]
    matrix = model_matrix(predictors, [used[name] for name in fixed], len(frame))
    basis, triangle = orthonormalise(matrix, _labels(predictors))
    if np.abs(y - basis @ (basis.T @ y)).max() <= 1e-12 * np.abs(y).max():
        raise InputError(
            f"{response} is constant, or the fixed effects give it exactly: no variance is left."
        )
    terms = code_terms(frame, random)
    for term in terms:
        if len(term.levels) <= basis.shape[1] and _spanned(term, basis):
            raise InputError(
                f"The fixed effects already tell all levels of {term.name} apart: drop that term."
            )
    return Design(response, y, predictors, basis, triangle, terms, frame.index, len(complete) - len(frame))


def _spanned(term: Term, basis: Floats) -> bool:
    """Say whether the fixed effects can give every level of a term its own mean."""
    captured = sum(np.square(np.bincount(term.codes, direction)).sum() for direction in basis.T)
    return bool(captured > len(basis) * (1 - 1e-9))


def fit_design(design: Design, reml: bool) -> MixedModel:
    """Fit a model whose table has been read."""
    if design.terms:
        solution = maximise(Equations([term.codes for term in design.terms]), design.basis, design.y, reml)
    else:
        solution = least_squares(design.basis, design.y, reml)
    fixed_part = design.basis @ solution.coefficients
    of_fixed, of_random = fixed_part.var(ddof=1), solution.ratios.sum() * solution.residual_variance
    total = of_fixed + of_random + solution.residual_variance
    # The restricted likelihood depends on the fixed effects' units, which the basis has taken out.
    units = np.log(np.abs(design.triangle.diagonal())).sum() if reml else 0
    return MixedModel(
        variances=label_variances(design.terms, solution.ratios, solution.residual_variance),
        fixed=_coefficients(design, solution),
        log_likelihood=float(-solution.deviance / 2 - units),
        random_effects=label_effects(design.terms, solution.effects),
        fitted=pd.Series(fixed_part + solution.random_part, design.row_labels, name="fitted"),
        r2_marginal=float(of_fixed / total),
        r2_conditional=float((of_fixed + of_random) / total),
        icc_adjusted=float(of_random / (of_random + solution.residual_variance)),
        icc_unadjusted=float(of_random / total),
        reml=reml,
        converged=solution.converged,
        _design=design,
    )


def _coefficients(design: Design, solution: Solution) -> pd.DataFrame:
    solved = scipy.linalg.solve_triangular(
        design.triangle, np.vstack([solution.coefficients, solution.root]).T
    )
    estimate, error = (
        solved[:, 0],
        np.sqrt(solution.residual_variance) * np.linalg.norm(solved[:, 1:], axis=1),
    )
    table = np.column_stack([estimate, error, estimate / error])
    return pd.DataFrame(table, _labels(design.predictors), ["estimate", "std_error", "t"])


def fit_mixed(
    data: Frame,
    *,
    response: str,
    fixed: str | Iterable[str] = (),
    random: str | Iterable[str] = (),
    reml: bool = True,
) -> MixedModel:
    """Fit a linear model with crossed or nested random intercepts.

    Parameters
    ----------
    data : DataFrame, or mapping of columns
        A row that lacks a value in any column of the model is left out, and counted.
    response : str
    fixed : sequence of str
        Columns beside the intercept. Text and categorical ones are factors, with the first level as baseline.
    random : sequence of str
        Columns whose levels each get a random intercept, or interactions such as ``"rater:style"``. Casks
        nested in batches are ``["batch", "batch:cask"]``.
    reml : bool
        Maximise the restricted likelihood, or else the full one.

    Returns
    -------
    MixedModel

    References
    ----------
    Bates, Mächler, Bolker and Walker, "Fitting linear mixed-effects models using lme4", 2015.
    Nakagawa and Schielzeth, "A general and simple method for obtaining R² from generalized linear
    mixed-effects models", 2013.

    Examples
    --------
    >>> from mscfast.mixed import fit_mixed
    >>> data = {"rater": list("aabbcc"), "rating": [1, 3, 4, 6, 7, 9]}
    >>> fit_mixed(data, response="rating", random=["rater"]).variances.round(3).to_dict()
    {'rater': 8.0, 'Residual': 2.0}
    """
    with single_blas():
        return fit_design(
            _design(as_frame("data", data), response, name_list(fixed), name_list(random)), reml
        )
