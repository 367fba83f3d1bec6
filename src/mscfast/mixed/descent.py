"""Minimising a deviance over G, which must stay positive semidefinite, and over any free parameters.

Each step is Newton's, taken along the principal axes of G, where the constraint is a bound on each variance.
The slopes are exact. The curvature is the average information of Gilmour, Thompson and Cullis (1995),
corrected near the end by how the slopes changed over the last steps.
"""

from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.optimize import nnls

from mscfast.common.checks import Floats
from mscfast.common.threads import check_stopped
from mscfast.mixed.equations import Equations
from mscfast.mixed.random_matrix import RandomMatrix

# Bounds on a variance times its grouping's rows per level. The lower one stands for zero, where the slope is 0 / 0.
_FLOOR, _CEILING = 1e-9, 1e12
_MOST_STEPS = 200
_MOST_HALVINGS = 12
_MOST_SECANTS = 8
_LONGEST = 10  # step, in natural units
_NUDGE = 1e-4  # of a natural unit, for the differences that give the exact curvature


class Position(NamedTuple):
    """G, by its principal axes and the variances along them, and the free parameters."""

    axes: Floats
    variances: Floats
    free: Floats

    @property
    def scale(self) -> Floats:
        """Λ, for which G = Λ Λᵀ."""
        return self.axes * np.sqrt(self.variances)

    @property
    def unscale(self) -> Floats:
        """The inverse of Λᵀ."""
        return self.axes / np.sqrt(self.variances)

    def at_zero(self, z: RandomMatrix) -> "np.typing.NDArray[np.bool_]":
        """Say which axes have no variance."""
        return self.variances < 100 * _FLOOR * z.rarity

    def matrix(self, z: RandomMatrix) -> Floats:
        """Return G, with exact zeros on the boundary."""
        matrix: Floats = (self.axes * np.where(self.at_zero(z), 0, self.variances)) @ self.axes.T
        return matrix


def position_of(z: RandomMatrix, matrix: Floats, free: Floats, axes: Floats | None = None) -> Position:
    """Return the allowed position nearest to a matrix, which is G along the given axes."""
    axes = np.eye(z.width) if axes is None else axes.copy()
    variances = matrix.diagonal().copy()
    for block in z.blocks:
        if block.stop - block.start > 1:
            variances[block], turn = np.linalg.eigh(matrix[block, block])
            axes[block, block] = axes[block, block] @ turn
    return Position(axes, np.clip(variances, _FLOOR * z.rarity, _CEILING * z.rarity), free)


class Slopes(NamedTuple):
    """The derivatives of the deviance, along the parameters of G and then the free ones."""

    slope: Floats
    pull: Floats  # the part of the slope along G that the predicted effects give, negated
    curvature: Floats  # an approximation; empty unless asked for
    information: Floats  # its block for G, before the residual variance is profiled out


class Evaluated(Protocol):
    """A position and its deviance."""

    @property
    def position(self) -> Position: ...  # noqa: D102
    @property
    def deviance(self) -> float: ...  # noqa: D102


Point = TypeVar("Point", bound=Evaluated)


class Objective(Protocol[Point]):
    """A model's deviance."""

    equations: Equations

    def at(self, position: Position, near: Point | None = None) -> Point:
        """Evaluate it. ``near`` is an earlier point to start from."""

    def slopes(self, point: Point, *, curvature: bool) -> Slopes:
        """Differentiate it at the point that was last evaluated."""


class _Chart:
    """Coordinates about a position: the entries of G along its axes and the free ones, in natural units."""

    def __init__(self, z: RandomMatrix, position: Position, slopes: Slopes) -> None:
        self.z, (rows, columns), count = z, z.pairs, len(z.pairs[0])
        zero, axes = position.at_zero(z), position.axes.copy()
        # Where several axes have no variance, turn them so that any direction of descent is one of them.
        for block in z.blocks if count > z.width else ():
            if len(idle := block.start + np.flatnonzero(zero[block])) > 1:
                matrix = z.symmetric(slopes.slope[:count] / (1 + (rows != columns)))
                axes[:, idle] = axes[:, idle] @ np.linalg.eigh(axes[:, idle].T @ matrix @ axes[:, idle])[1]
        self.position = position._replace(axes=axes)
        turn = z.by_parameter(axes[rows, :, np.newaxis] * axes[columns, np.newaxis, :])

        # In a balanced design, the natural unit is the variance plus 1 / the rows per level.
        along = turn[:, : z.width]
        information = np.maximum((along * (slopes.information @ along)).sum(axis=0), 1e-300)
        least = position.variances + z.rarity / 100
        self.units = np.clip(slopes.pull @ along / information, least, 1e6 * least)
        self.sizes = np.sqrt(self.units[rows] * self.units[columns])
        self.basis = np.eye(len(slopes.slope))
        self.basis[:count, :count] = turn * self.sizes
        self.slope = slopes.slope @ self.basis

        # A covariance c with an axis of variance v drags the other variance up by c² / v, at the boundary.
        swap = position.variances[rows] > position.variances[columns]
        small, large = np.where(swap, columns, rows), np.where(swap, rows, columns)
        push = np.maximum(self.slope[small], 0) * self.units[large] / position.variances[large]
        nothing = np.zeros(len(position.free))
        self.bend = np.append(2 * push * (rows != columns), nothing)
        self.inside = np.append(~zero[large], nothing == 0)
        self.movable = self.inside | (np.arange(len(self.slope)) < z.width)
        room = (_FLOOR * z.rarity - position.variances) / self.units
        self.lowest = np.full(len(self.slope), -float(_LONGEST))
        self.lowest[: z.width] = room / np.maximum(1 + room, 1e-12)

    def newton_step(self, curvature: Floats) -> Floats:
        """Minimise the quadratic model within the bounds."""
        keep = self.movable
        matrix = (self.basis.T @ curvature @ self.basis + np.diag(self.bend))[keep][:, keep]
        slope, lowest = self.slope[keep], self.lowest[keep]
        eigenvalues, axes = np.linalg.eigh(matrix)
        roots = np.sqrt(np.maximum(eigenvalues, 1e-6))
        step = np.zeros(len(keep))
        step[keep] = -axes @ (axes.T @ slope / roots**2)
        if (step < self.lowest).any():
            root = roots[:, np.newaxis] * axes.T
            shifted = nnls(root, -root @ lowest - axes.T @ slope / roots, maxiter=30 * len(slope))[0]
            step[keep] = shifted + lowest
        return step

    def moved(self, step: Floats) -> Position:
        """Move each variance in 1 / (variance + constant), on which scale one step solves a balanced design."""
        z, (rows, columns) = self.z, self.z.pairs
        stretch = np.maximum(1 - step[: z.width], 0.02) ** -0.5
        change = z.symmetric(step[: len(rows)] * self.sizes * stretch[rows] * stretch[columns])
        here = self.position
        return position_of(z, np.diag(here.variances) + change, here.free + step[len(rows) :], here.axes)


class Minimum(NamedTuple, Generic[Point]):
    """Where the descent ended."""

    point: Point
    slopes: Slopes
    converged: bool


def descend(objective: Objective[Point], start: Position, tolerance: float) -> Minimum[Point]:
    """Step until a further step promises to gain less deviance than ``tolerance``."""
    z, exact = objective.equations.z, objective.equations.exact
    point = objective.at(start)
    secants: list[tuple[Floats, Floats]] = []
    before = None
    for _ in range(_MOST_STEPS):
        check_stopped()
        slopes = objective.slopes(point, curvature=True)
        here = np.append(point.position.matrix(z)[z.pairs], point.position.free)
        secants = [] if before is None else [*secants, (here - before[0], slopes.slope - before[1])]
        chart = _Chart(z, point.position, slopes)
        step = chart.newton_step(_corrected(slopes.curvature, secants[-_MOST_SECANTS:]))
        promised = -float(chart.slope @ step)
        if promised < (tolerance if exact else max(tolerance, 1e-3)):
            return Minimum(point, slopes, bool((point.position.variances < _CEILING * z.rarity).all()))
        for halvings in range(_MOST_HALVINGS):
            trial = objective.at(chart.moved(step / 2**halvings), point)
            # An estimated deviance is too noisy to judge the last steps by.
            if trial.deviance < point.deviance + (0 if exact else 1):
                break
        else:
            return Minimum(point, slopes, promised < 1e-4)  # so little is lost in the deviance's rounding
        before = (here, slopes.slope) if np.abs(step).max() < 0.5 * 2**halvings else None
        point = trial
    return Minimum(point, objective.slopes(point, curvature=True), False)


def _corrected(curvature: Floats, secants: list[tuple[Floats, Floats]]) -> Floats:
    """Apply the BFGS update for each step and its change of slope, unless the two disagree wildly."""
    for step, change in secants:
        expected = curvature @ step
        if 0 < 0.05 * (step @ expected) < step @ change:
            curvature = curvature + np.outer(change, change) / (step @ change)
            curvature -= np.outer(expected, expected) / (step @ expected)
    return curvature


def parameter_covariance(objective: Objective[Point], minimum: Minimum[Point]) -> Floats:
    """Return the asymptotic covariance of the parameters, with those on the boundary held there.

    It comes from the exact curvature, by differences of the slopes. Iterative equations have thousands of
    levels, where the average information is as good, so they use that.
    """
    point, slopes, _ = minimum
    chart = _Chart(objective.equations.z, point.position, slopes)
    basis = chart.basis[:, chart.inside]
    if objective.equations.exact:
        changes = []
        for step in _NUDGE * np.eye(len(chart.slope))[chart.inside]:
            check_stopped()
            nudged = objective.slopes(objective.at(chart.moved(step), point), curvature=False)
            changes.append((nudged.slope - slopes.slope) / _NUDGE)
        curvature = np.reshape(changes, basis.T.shape) @ basis
    else:
        curvature = basis.T @ slopes.curvature @ basis
    eigenvalues, axes = np.linalg.eigh((curvature + curvature.T) / 2 + np.diag(chart.bend[chart.inside]))
    # A flat direction of G is one that the design cannot show, and on which nothing else depends.
    of_free = np.square(axes[len(axes) - len(point.position.free) :]).sum(axis=0) > 0.5
    known = (eigenvalues > 1e-3) | of_free
    root = basis @ axes[:, known] / np.sqrt(np.maximum(eigenvalues[known], 1e-12) / 2)
    covariance: Floats = root @ root.T
    return covariance
