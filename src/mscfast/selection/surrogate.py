"""The Gaussian process that guides a search.

scikit-learn and scikit-optimize give the same numbers, but hold the GIL for checks and bookkeeping that take
several times as long as the arithmetic.
"""

from functools import partial

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from mscfast.common.checks import Floats

# Each parameter's start and bounds.
_VARIANCE = 1.0, 0.05, 100.0
_LENGTH = 0.5, 0.1, 2.0  # longer scales leave an axis unexplored
_NOISE = 0.02, 1e-5, 1.0


class Surrogate:
    """A Gaussian process over the losses, with a Matérn 5/2 kernel that carries over from step to step.

    Attributes
    ----------
    theta : array
        The logarithms of the kernel's variance, of each axis's length scale, and of the noise's variance.
    """

    def __init__(self, dimensions: int) -> None:
        table = np.log([_VARIANCE, *[_LENGTH] * dimensions, _NOISE])
        self.theta, self._bounds = table[:, 0], table[:, 1:].tolist()
        nothing: Floats = np.empty(0)
        self._known = self._whitening = self._innovations = nothing
        self._least = 0.0

    def learn(self, positions: Floats, losses: Floats, *, refit_kernel: bool) -> None:
        """Condition the process on all losses so far, earlier ones first. The first call must refit."""
        # On a log scale, a few dreadful settings do not flatten the differences among the good ones.
        excess = losses - losses.min()
        values = np.log1p(excess / (np.median(excess) or excess.max() or 1.0))
        values = (values - values.mean()) / (values.std() or 1.0)
        if refit_kernel:
            objective = partial(misfit, positions=positions, values=values)
            self.theta = minimize(
                objective, self.theta, jac=True, bounds=self._bounds, options={"maxfun": 12, "ftol": 1e-3}
            ).x
            self._whitening = _whitening(self.theta, _kernel(self.theta, positions, positions)[0])
        for size in range(len(self._whitening), len(positions)):
            self._extend(_kernel(self.theta, positions[: size + 1], positions[size : size + 1])[0][:, 0])
        self._known, self._least = positions, values.min()
        self._innovations = self._whitening @ values

    def _extend(self, covariances: Floats) -> None:
        """Add a row for one more position, from its covariances with the earlier ones and itself."""
        loadings, whitening = self._whitening @ covariances[:-1], np.eye(len(covariances))
        whitening[:-1, :-1], whitening[-1, :-1] = self._whitening, -loadings @ self._whitening
        whitening[-1] /= np.sqrt(covariances[-1] + np.exp(self.theta[-1]) - loadings @ loadings)
        self._whitening = whitening

    def predict(self, positions: Floats) -> tuple[Floats, Floats]:
        """Return the process's mean and SD, on the scale on which it models the losses."""
        loadings = self._whitening @ _kernel(self.theta, self._known, positions)[0]
        variances = np.exp(self.theta[0]) - np.square(loadings).sum(axis=0)
        return self._innovations @ loadings, np.sqrt(np.maximum(variances, 1e-30))

    def expected_gains(self, positions: Floats) -> Floats:
        """Return the expected improvement on the least loss."""
        mean, sd = self.predict(positions)
        z = (self._least - mean) / sd
        return np.asarray(sd * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)))


def misfit(theta: Floats, positions: Floats, values: Floats) -> tuple[float, Floats]:
    """Return the negative log marginal likelihood, and its slope along ``theta``."""
    covariance, distances = _kernel(theta, positions, positions)
    whitening = _whitening(theta, covariance)
    precision = whitening.T @ whitening
    solved = precision @ values
    weights = precision - np.outer(solved, solved)
    along_lengths = weights * (5 / 3 * (1 + distances) * np.exp(theta[0] - distances))
    axes = (positions / np.exp(theta[1:-1])).T
    slopes = [
        np.vdot(weights, covariance),
        *(np.vdot(along_lengths, np.square(axis[:, np.newaxis] - axis)) for axis in axes),
        np.exp(theta[-1]) * weights.trace(),
    ]
    value = (values @ solved + len(values) * np.log(2 * np.pi)) / 2 - np.log(whitening.diagonal()).sum()
    return float(value), np.array(slopes) / 2


def _kernel(theta: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Return the covariances without noise, and the distances in length scales times √5."""
    stretch = np.sqrt(5) / np.exp(theta[1:-1])
    distances = cdist(first * stretch, second * stretch)
    return (1 + distances + distances**2 / 3) * np.exp(theta[0] - distances), distances


def _whitening(theta: Floats, covariance: Floats) -> Floats:
    """Return the inverse of the Cholesky factor of the covariance with its noise."""
    factor = np.linalg.cholesky(covariance + np.exp(theta[-1]) * np.eye(len(covariance)))
    return np.asarray(lapack.dtrtri(factor.T, overwrite_c=1)[0].T)
