"""Maximising the likelihood, or the restricted one, over the ratios of each term's variance to the residual.

The fixed effects and the residual variance are profiled out. With H = I + Z Λ² Zᵀ, and P the inverse of H
with the fixed effects projected out, the deviance's slope along a term's ratio is

    trace(Zₖᵀ P Zₖ) − df |Zₖᵀ P y|² / yᵀ P y,

with the inverse of H for P in the trace under maximum likelihood. The curvature is the average information of
Gilmour, Thompson and Cullis (1995), which costs one more solve.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from mscfast.common.checks import Floats
from mscfast.common.threads import check_stopped
from mscfast.mixed.equations import Equations

# Bounds on a ratio times its term's rows per level. The lower one stands for zero, where the slope is 0 / 0.
_FLOOR, _CEILING = 1e-9, 1e12
_TINY = 1e-300
_MOST_STEPS = 200
_MOST_HALVINGS = 12
_TOLERANCE = 1e-9  # on the deviance that a further step promises to gain


class Solution(NamedTuple):
    """A fit, in terms of an orthonormal basis of the fixed effects."""

    ratios: Floats  # exactly 0 on the boundary
    residual_variance: float
    deviance: float
    coefficients: Floats
    root: Floats  # the coefficients' covariance is residual_variance * root.T @ root
    effects: list[Floats]  # by term and level
    random_part: Floats  # by row
    converged: bool


class _Point(NamedTuple):
    ratios: Floats
    deviance: float
    squares: float  # yᵀ P y
    coefficients: Floats
    root: Floats
    scale: Floats  # Λ
    solved_basis: Floats  # Λ Zᵀ H⁻¹ X
    spherical: Floats  # Λ Zᵀ P y: the effects, divided by Λ


class _Profile:
    """The deviance of one response as a function of the ratios."""

    def __init__(self, equations: Equations, basis: Floats, y: Floats, reml: bool) -> None:
        self.equations, self.basis, self.y, self.reml = equations, basis, y, reml
        self.df = len(y) - reml * basis.shape[1]
        self.sums = equations.z.T @ np.column_stack([basis, y])
        self.floor, self.ceiling = np.outer([_FLOOR, _CEILING], equations.sizes / len(y))

    def at(self, ratios: Floats) -> _Point:
        scale = np.sqrt(ratios)[self.equations.term_of]
        log_determinant = self.equations.factorise(scale)
        sides = scale[:, np.newaxis] * self.sums
        solved = self.equations.solve(sides)
        explained = sides[:, :-1].T @ solved
        factor, failed = lapack.dpotrf(np.eye(len(explained)) - explained[:, :-1], lower=1)
        root = lapack.dtrtri(factor, lower=1)[0]
        coefficients = -root.T @ (root @ explained[:, -1])
        spherical = solved[:, -1] - solved[:, :-1] @ coefficients
        # From the residuals, since a difference of cross-products would cancel where a ratio is large.
        residuals = self.y - self.basis @ coefficients - self.equations.z @ (scale * spherical)
        squares = max(float(residuals @ residuals + spherical @ spherical), _TINY)
        if failed:
            log_determinant = np.inf
        elif self.reml:
            log_determinant += 2 * np.log(factor.diagonal()).sum()
        deviance = log_determinant + _deviance(squares, self.df)
        return _Point(ratios, deviance, squares, coefficients, root, scale, solved[:, :-1], spherical)

    def derivatives(self, point: _Point) -> tuple[Floats, Floats, Floats]:
        """Return the slope, the curvature, and each ratio's natural unit, at the point last evaluated."""
        equations, scale = self.equations, point.scale[:, np.newaxis]
        scores = point.spherical / point.scale
        directions = equations.membership * scores[:, np.newaxis]
        overlap = equations.overlap(directions)
        sides = scale * overlap
        fixed = point.root @ (self.sums[:, :-1].T @ directions - point.solved_basis.T @ sides)
        information = directions.T @ overlap - sides.T @ equations.solve(sides) - fixed.T @ fixed
        leverage = 1 - equations.inverse_diagonal()
        if self.reml:
            leverage -= np.square(point.solved_basis @ point.root.T).sum(axis=1)
        traces = leverage @ equations.membership / point.ratios
        shares = scores @ directions / point.squares
        information /= point.squares
        # In a balanced design this is the ratio plus 1 / the rows per level.
        least = point.ratios + equations.sizes / len(self.y) / 100
        units = np.maximum(shares / np.maximum(information.diagonal(), _TINY), least)
        units = np.minimum(units, 1e6 * least)
        return traces - self.df * shares, self.df * (information - np.outer(shares, shares)), units


def _bounded_newton_step(slope: Floats, curvature: Floats, lowest: Floats) -> Floats:
    """Minimise the quadratic model over steps that are at least ``lowest``."""
    eigenvalues, axes = np.linalg.eigh(curvature)
    roots = np.sqrt(np.maximum(eigenvalues, 1e-6))
    root = roots[:, np.newaxis] * axes.T
    step: Floats = nnls(root, -root @ lowest - axes.T @ slope / roots)[0] + lowest
    return step


def _descend(profile: _Profile, point: _Point) -> tuple[_Point, bool]:
    """Take Newton steps in 1 / (ratio + constant), on which scale one step solves a balanced design."""
    for _ in range(_MOST_STEPS):
        check_stopped()
        slope, curvature, units = profile.derivatives(point)
        slope, curvature = slope * units, curvature * np.outer(units, units)
        room = (profile.floor - point.ratios) / units
        lowest = room / (1 + room)
        step = _bounded_newton_step(slope, curvature, lowest)
        promised = -float(slope @ step)
        if promised < _TOLERANCE:
            return point, True
        for halvings in range(_MOST_HALVINGS):
            part = step / 2**halvings
            ratios = point.ratios + units * part / np.maximum(1 - part, 0.02)
            trial = profile.at(np.clip(ratios, profile.floor, profile.ceiling))
            if trial.deviance < point.deviance:
                break
        else:
            return point, promised < 1e-4  # so little a gain is lost in the deviance's rounding
        point = trial
    return point, False


def maximise(
    equations: Equations, basis: Floats, y: Floats, reml: bool, start: Floats | None = None
) -> Solution:
    """Fit ``y``, which the orthonormal columns of ``basis`` must not explain exactly."""
    ordinary = basis.T @ y
    profile = _Profile(equations, basis, y - basis @ ordinary, reml)
    ratios = np.full(len(equations.sizes), 0.2) if start is None else np.maximum(start, profile.floor)
    point, converged = _descend(profile, profile.at(ratios))
    ratios = np.where(point.ratios < 100 * profile.floor, 0, point.ratios)
    effects = np.where(ratios[equations.term_of] > 0, point.scale * point.spherical, 0)
    return Solution(
        ratios=ratios,
        residual_variance=point.squares / profile.df,
        deviance=point.deviance,
        coefficients=ordinary + point.coefficients,
        root=point.root,
        effects=[effects[places] for places in equations.places],
        random_part=equations.z @ effects,
        converged=converged and bool((ratios < profile.ceiling).all()),
    )


def least_squares(basis: Floats, y: Floats, reml: bool) -> Solution:
    """Fit the model that has no random term."""
    coefficients = basis.T @ y
    df = len(y) - reml * len(coefficients)
    squares = float(np.square(y - basis @ coefficients).sum())
    root, nothing = np.eye(len(coefficients)), np.zeros(len(y))
    return Solution(np.empty(0), squares / df, _deviance(squares, df), coefficients, root, [], nothing, True)


def _deviance(squares: float, df: int) -> float:
    return float(df * (1 + np.log(2 * np.pi * squares / df)))
