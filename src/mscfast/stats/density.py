"""How alike two samples' distributions are, from their kernel density estimates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mscfast.common.checks import Floats, Indices
from mscfast.stats.divergence import jensen_shannon
from mscfast.stats.results import ByColumn
from mscfast.stats.samples import check_finite, two_samples

_REACH = 6  # bandwidths beyond which a Gaussian kernel is taken to be 0
_STEPS = 64  # grid points in a bandwidth


class Curves(NamedTuple):
    """Two densities on one grid, which is finer where a density is narrower."""

    grid: Floats
    a: Floats
    b: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Overlap(ByColumn):
    """The likeness of two samples in each of m columns.

    ``plot()`` draws the overlaps, and ``plot(column=name)`` the two densities of one column.

    Attributes
    ----------
    names : tuple of str
    overlap : ndarray of length m
        The area under the lower of the two densities: 1 if they are the same, 0 if they do not meet.
    divergence : ndarray of length m
        Their Jensen–Shannon divergence in bits: 0 if they are the same, 1 if they do not meet.
    n_a, n_b : ndarray of length m
        The values that were used, once missing ones were dropped.
    curves : tuple of length m
        (grid, density of a, density of b). It is None, and both figures are NaN, if a sample is constant.
    """

    _FIGURES = ("overlap", "divergence", "n_a", "n_b")

    names: tuple[str, ...]
    overlap: Floats
    divergence: Floats
    n_a: Indices
    n_b: Indices
    curves: tuple[Curves | None, ...]

    def _title(self) -> str:
        return "Overlap coefficient and Jensen–Shannon divergence (bits) of two densities"


def _density(values: Floats) -> tuple[Floats, Floats]:
    """Return a grid, and on it the Gaussian density estimate with Scott's bandwidth.

    Sharing each value between its two grid points and convolving is within 1e-4 of summing every kernel at
    every point, as `scipy.stats.gaussian_kde` does, and its cost does not multiply the two counts.
    """
    lowest, span = values.min(), np.ptp(values)
    unit = (values - lowest) / span
    step = unit.std(ddof=1) * len(values) ** -0.2 / _STEPS
    share, point = np.modf(unit / step)
    below = point.astype(np.intp)
    size = below.max() + 2
    mass = np.bincount(below, 1 - share, size) + np.bincount(below + 1, share, size)
    reach = _REACH * _STEPS
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / _STEPS) ** 2)
    density = np.convolve(mass, kernel / (kernel.sum() * len(values) * step * span))
    return lowest + np.arange(-reach, size + reach) * (step * span), density


def _compare(a: Floats, b: Floats) -> tuple[float, float, Curves | None]:
    if min(len(a), len(b)) < 2 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return np.nan, np.nan, None
    # Far from zero, a fine grid would round onto itself.
    origin = min(a, b, key=np.ptp).min()
    estimates = [_density(a - origin), _density(b - origin)]
    grid = np.union1d(estimates[0][0], estimates[1][0])
    f, g = (np.interp(grid, *estimate, left=0, right=0) for estimate in estimates)
    # Between two samples that lie far apart there is no grid point, and no mass either.
    widest = max(points[1] - points[0] for points, _ in estimates)
    widths = np.convolve(np.minimum(np.diff(grid), widest), [0.5, 0.5])
    p, q = (density * widths / (density * widths).sum() for density in (f, g))
    return np.minimum(p, q).sum(), float(jensen_shannon(p, q)), Curves(grid + origin, f, g)


def density_overlap(a: ArrayLike, b: ArrayLike) -> Overlap:
    """Compare two samples' densities, column by column, by their overlap and their divergence.

    The densities are Gaussian kernel estimates with Scott's bandwidth, as in `scipy.stats.gaussian_kde`.

    Parameters
    ----------
    a, b : arrays or DataFrames, with the same columns
        NaN is dropped for its column alone.

    Returns
    -------
    Overlap
        With an ``overlap`` and a ``divergence`` for each column.

    Raises
    ------
    InputError
        If the samples have different columns, or a value is infinite or not a number.

    References
    ----------
    Penacchio, Javed, Raducanu, Otazu and Parraga, "The Minimum Semantic Content (MSC) Dataset", Figure 10.

    Examples
    --------
    >>> import numpy as np
    >>> from mscfast.stats import density_overlap
    >>> a, b = np.random.default_rng(0).normal(size=(2, 5000))
    >>> density_overlap(a, b + 1).overlap.round(1)
    array([0.6])
    """
    first, second = two_samples(a, b)
    check_finite("a", first)
    check_finite("b", second)
    overlap, divergence, curves = zip(
        *(
            _compare(one[~np.isnan(one)], other[~np.isnan(other)])
            for one, other in zip(first.values.T, second.values.T, strict=True)
        ),
        strict=True,
    )
    n_a, n_b = ((~np.isnan(sample.values)).sum(axis=0) for sample in (first, second))
    return Overlap(first.names, np.array(overlap), np.array(divergence), n_a, n_b, curves)
