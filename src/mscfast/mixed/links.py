"""The links of a cumulative model: an answer is a latent value with noise, cut at thresholds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from mscfast.common.checks import Floats

_FAR = 1e3  # stands for the infinite thresholds at the ends of the scale


class Link(NamedTuple):
    """The distribution of the latent noise, which is symmetric about 0."""

    cdf: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]
    density: Callable[[Floats], tuple[Floats, Floats, Floats]]  # with its first and second derivatives
    variance: float

    def between(self, lower: Floats, upper: Floats) -> Floats:
        """Return the probability between two values, from whichever tail loses no digits."""
        side = np.where(lower + upper > 0, -1.0, 1.0)
        return side * (self.cdf(side * upper) - self.cdf(side * lower))

    def probabilities(self, thresholds: Floats, latent: Floats) -> Floats:
        """Return the probability of each answer, in a row for each latent value."""
        cuts = with_ends(thresholds) - latent[:, np.newaxis]
        return self.between(cuts[:, :-1], cuts[:, 1:])


def with_ends(thresholds: Floats) -> Floats:
    """Add a threshold far below the lowest answer, and one far above the highest."""
    return np.concatenate([thresholds[:1] - _FAR, thresholds, thresholds[-1:] + _FAR])


def _normal(x: Floats) -> tuple[Floats, Floats, Floats]:
    squares = x * x
    density = np.exp(-np.minimum(squares, 1400) / 2) * (squares < 1400) / np.sqrt(2 * np.pi)
    return density, -x * density, (squares - 1) * density


def _logistic(x: Floats) -> tuple[Floats, Floats, Floats]:
    odds = np.exp(-np.minimum(np.abs(x), 700)) * (np.abs(x) < 700)
    density = odds / np.square(1 + odds)
    return density, -np.tanh(x / 2) * density, (1 - 6 * density) * density


LINKS = {
    "probit": Link(special.ndtr, special.ndtri, _normal, 1.0),
    "logit": Link(special.expit, special.logit, _logistic, np.pi**2 / 3),
}
