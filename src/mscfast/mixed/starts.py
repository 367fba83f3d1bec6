"""Descending from several starts, in the designs whose likelihood can have more than one maximum."""

import numpy as np

from mscfast.common.checks import Floats
from mscfast.mixed.descent import Minimum, Objective, Point, Position, descend, position_of
from mscfast.mixed.random_matrix import RandomMatrix

_FEW_FOR_SLOPES, _FEW_FOR_INTERCEPTS = 15, 8  # levels
_FEW_ROWS = 1_000


def search(objective: Objective[Point], guess: Position, tolerance: float) -> Minimum[Point]:
    """Return the lowest minimum, from a guess and from any other starts that the design calls for."""
    z = objective.equations.z
    others = [
        descend(objective, position_of(z, np.diag(start), guess.free), tolerance) for start in _starts(z)
    ]
    usual = descend(objective, guess, tolerance)
    best = min(
        (end.point for end in others if end.converged), key=lambda point: point.deviance, default=usual.point
    )
    if best.deviance < usual.point.deviance - 1e-6:
        return descend(objective, best.position, tolerance)  # the equations must be those of the end
    return usual


def _starts(z: RandomMatrix) -> list[Floats]:
    """Return more variances to start from, if levels are few, or uncorrelated effects are much alike.

    A slope that is far from centred can stand in for the intercept with a small variance, or be a slope with
    a large one.
    """
    small, inflation = z.n_rows <= _FEW_ROWS, np.ones(z.width)
    uneven = (z.mates + z.n_rows) * z.rarity > 1.2 * z.n_rows
    doubtful = small and bool((uneven & (z.n_levels <= _FEW_FOR_INTERCEPTS)).any())
    for span in (span for span in z.spans if span.stop - span.start > 1):
        values, identity = z.values[:, span], np.eye(span.stop - span.start)
        cosines, constant = values.T @ values / z.n_rows, np.abs(values.mean(axis=0)) > 1 - 1e-9
        inflation[span] = np.linalg.inv(cosines + 1e-8 * identity).diagonal()
        alike = np.abs(cosines - identity) > np.where(constant, 0.5, 0.9)
        doubtful |= bool(alike.any() or z.n_levels[span.start] <= _FEW_FOR_SLOPES)
    if not doubtful:
        return []
    return [3 * inflation, np.ones(z.width), z.rarity / 100] if small else [3 * inflation]
