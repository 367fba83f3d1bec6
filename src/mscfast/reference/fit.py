"""The truncated-Gaussian fit of one histogram of votes.

The likelihood is given to Newton's method. What that leaves unsettled, and the MSC objective, go to MATLAB's
``fminsearch``, on an objective that is infinite outside the bounds. If that meets a bound, its simplex may
have collapsed there, so it is restarted until a restart gains nothing.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr

TOLERANCE = 1e-4
MOST_NEWTON_STEPS = 20
MOST_EVALUATIONS = 400
MOST_RESTARTS = 20
MARGIN = 0.05

Vector = NDArray[np.float64]


class Fit(NamedTuple):
    """The result, as in `mscfast.ratings.fit_truncated_gaussian`."""

    mu: float
    sigma: float
    objective: float
    iterations: int
    restarts: int
    converged: bool


def log_masses(mu: float, sigma: float, categories: int) -> Vector:
    """Return the logarithm of the Gaussian's share of each category."""
    distance = np.abs(
        np.arange(1, categories + 1) - mu
    )  # by symmetry, every category is taken to lie below mu
    upper, lower = log_ndtr((0.5 - distance) / sigma), log_ndtr((-0.5 - distance) / sigma)
    masses = upper + np.log1p(-np.exp(lower - upper))
    shares: Vector = masses - np.log(np.exp(masses).sum())
    return shares


def objective(mu: float, sigma: float, shares: Vector, likelihood: bool) -> float:
    """Return what the fit minimises: the MSC objective, or the negative log-likelihood of one vote."""
    logs = log_masses(mu, sigma, len(shares))
    if likelihood:
        return -float(shares @ logs)
    return float(np.linalg.norm(shares - np.exp(logs))) + 0.1 * sigma + 0.01 / sigma


def newton(shares: Vector, mu: float, sigma: float) -> tuple[float, float, int] | None:
    """Return the likeliest mu and sigma and the steps taken, or None if the steps do not settle."""
    size, voted = len(shares), np.flatnonzero(shares)
    spans = np.column_stack([[voted + 0.5, voted + 1.5], [0.5, size + 0.5]])
    weights = np.append(shares[voted], -1)  # truncation divides by the mass of the whole scale
    for step in range(1, MOST_NEWTON_STEPS + 1):
        z = (spans - mu) / sigma
        mass = np.where(z[0] > 0, ndtr(-z[0]) - ndtr(-z[1]), ndtr(z[1]) - ndtr(z[0]))
        if mass.min() < 1e-70:
            return None
        density = np.exp(-z * z / 2) / math.sqrt(2 * math.pi) / mass
        first, second, third, fourth = (np.diff(density * z**power, axis=0)[0] for power in range(4))
        by_mu, by_sigma = sigma * weights @ first, sigma * weights @ second
        a = weights @ (second + first * first)
        b = weights @ (third + first + first * second)
        c = weights @ (fourth + second + second * second)
        if not (a > 0 and a * c > b * b):
            return None
        to_mu = np.clip(mu - (c * by_mu - b * by_sigma) / (a * c - b * b), 0.5, size + 0.5)
        to_sigma = np.clip(
            sigma - (by_sigma + b * (to_mu - mu)) / c, max(0.5, sigma / 2), min(size, 2 * sigma)
        )
        to_mu = np.clip(mu - (by_mu + b * (to_sigma - sigma)) / a, 0.5, size + 0.5)
        moved, mu, sigma = abs(to_mu - mu) + abs(to_sigma - sigma), to_mu, to_sigma
        if moved <= TOLERANCE:
            return mu, sigma, step
    return None


def nelder_mead(
    function: Callable[[Vector], float], start: Vector, steps: Vector
) -> tuple[Vector, float, int, bool]:
    """Return the best point, its value, the iterations, and whether the simplex became small in time."""
    evaluations = 0

    def tried(point: Vector) -> tuple[float, Vector]:
        nonlocal evaluations
        evaluations += 1
        return function(point), point

    simplex = [tried(point) for point in (start, *(start + np.diag(steps)))]
    iterations = 0
    while True:
        simplex.sort(key=lambda vertex: vertex[0])
        iterations += 1
        (best, first), (middle, second), (worst, third) = simplex
        small = bool(max(worst - best, *np.abs(second - first), *np.abs(third - first)) <= TOLERANCE)
        if small or evaluations >= MOST_EVALUATIONS:
            return first, best, iterations, small
        centre = (first + second) / 2
        reflected = tried(2 * centre - third)
        if reflected[0] < best:
            expanded = tried(3 * centre - 2 * third)
            simplex[2] = expanded if expanded[0] < reflected[0] else reflected
        elif reflected[0] < middle:
            simplex[2] = reflected
        elif reflected[0] < worst and (outside := tried(1.5 * centre - 0.5 * third))[0] <= reflected[0]:
            simplex[2] = outside
        elif reflected[0] >= worst and (inside := tried(0.5 * centre + 0.5 * third))[0] < worst:
            simplex[2] = inside
        else:
            simplex[1:] = [tried(first + (point - first) / 2) for point in (second, third)]


def bend(free: float, most: float) -> float:
    """Map a restart's coordinate into ``0.5..most``. A parabola joins each bound to the interior."""
    for bound, inwards in ((0.5, 1), (most, -1)):
        if (inside := inwards * (free - bound)) < MARGIN:
            height = (inside + MARGIN) ** 2 / (4 * MARGIN)
            return bound + inwards * height if height > 1e-6 else bound
    return free


def unbend(value: float, most: float) -> float:
    """Invert `bend`."""
    for bound, inwards in ((0.5, 1), (most, -1)):
        if (inside := inwards * (value - bound)) < MARGIN:
            return bound + inwards * (math.sqrt(4 * MARGIN * inside) - MARGIN)
    return value


def fit(counts: Sequence[float], likelihood: bool) -> Fit:
    """Fit one histogram that holds at least one vote."""
    votes, categories = sum(counts), len(counts)
    shares = np.array(counts) / votes
    most = (categories + 0.5, categories if likelihood else math.inf)
    met_bound = False

    def walled(point: Vector) -> float:
        nonlocal met_bound
        if all(point >= 0.5) and all(point <= most):
            return objective(point[0], point[1], shares, likelihood)
        met_bound = True
        return math.inf

    def bent(free: Vector) -> Vector:
        return np.array([*map(bend, free, most)])

    mean = sum(count * k for k, count in enumerate(counts, 1)) / votes
    squares = sum(count * (k - mean) * (k - mean) for k, count in enumerate(counts, 1))
    start = np.array([mean, max(math.sqrt(squares / max(votes - 1, 1)), 0.5)])
    if likelihood and categories > 2 and (settled := newton(shares, *start)):
        mu, sigma, steps = settled
        return Fit(mu, sigma, votes * objective(mu, sigma, shares, likelihood), steps, 0, True)
    point, value, iterations, small = nelder_mead(walled, start, 0.05 * start)
    converged, restarts = small and not met_bound, 0
    free = np.array([*map(unbend, point, most)])
    while not converged and restarts < MOST_RESTARTS:
        restarts += 1
        before = value
        free, value, _, small = nelder_mead(lambda free: walled(bent(free)), free, np.full(2, 0.01))
        point, converged = bent(free), small and before - value <= 1e-8
    return Fit(point[0], point[1], value * votes if likelihood else value, iterations, restarts, converged)
