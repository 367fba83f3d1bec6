"""The result of a bootstrap: its intervals, and the difference between two such results."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mscfast.common.checks import Floats, Indices, real_number
from mscfast.common.errors import InputError, listing
from mscfast.stats.results import ByColumn

PERCENTILE, BASIC, SUBSAMPLING = "percentile", "basic", "subsampling spread"


def confidence_level(confidence: float) -> float:
    """Return the confidence, which lies strictly between 0 and 1."""
    if not 0 < real_number("confidence", confidence) < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}.")
    return float(confidence)


@dataclass(repr=False, eq=False)
class Bootstrap(ByColumn):
    """Estimates of m statistics, their resampled values and their intervals, which ``plot()`` draws.

    Attributes
    ----------
    names : tuple of str
        The statistics, or the columns that they describe.
    estimate, low, high : ndarray of length m
        NaN where a statistic is undefined, as for a constant column.
    distribution : ndarray, resamples × m
        The statistic in each resample.
    n : ndarray of length m
        The rows that were used, once missing values were dropped.
    n_undefined : ndarray of length m
        The resamples in which the statistic is undefined. The interval is that of the others.
    n_beyond : ndarray of length m
        The resamples beyond each end of the interval. With only a few, the ends are rough: draw more.
    confidence, bonferroni, level
        ``level`` is the confidence of each interval: ``1 - (1 - confidence) / m`` under ``bonferroni``.
    method : {"percentile", "basic", "subsampling spread"}
    """

    _FIGURES = ("estimate", "low", "high", "n", "n_undefined", "n_beyond")

    names: tuple[str, ...]
    estimate: Floats
    distribution: Floats
    n: Indices
    confidence: float
    bonferroni: bool
    method: str
    _draw: tuple[int, ...] | None
    # The values whose percentiles make the interval: for a basic one, the resamples mirrored in the estimate.
    _plausible: Floats
    level: float = field(init=False)
    low: Floats = field(init=False)
    high: Floats = field(init=False)
    n_undefined: Indices = field(init=False)
    n_beyond: Indices = field(init=False)

    def __post_init__(self) -> None:
        alpha = (1 - self.confidence) / (len(self.names) if self.bonferroni else 1)
        self.level = 1 - alpha
        ascending = np.array(self._plausible.T, order="C")
        ascending.sort()
        self.n_undefined = np.isnan(ascending).sum(axis=1)
        last = np.maximum(ascending.shape[1] - self.n_undefined - 1, 0)
        # `numpy.nanquantile` gives the same ends, several times more slowly.
        place = np.outer(last, [alpha / 2, 1 - alpha / 2])
        below, above = np.floor(place).astype(np.intp), np.ceil(place).astype(np.intp)
        lower, upper = (np.take_along_axis(ascending, index, axis=1) for index in (below, above))
        self.low, self.high = (lower + (place - below) * (upper - lower)).T
        self.n_beyond = above[:, 0]

    @property
    def excludes_zero(self) -> NDArray[np.bool_]:
        """Whether each interval lies wholly on one side of zero."""
        return (self.low > 0) | (self.high < 0)

    def _title(self) -> str:
        kind = self.method if self.method == SUBSAMPLING else f"{self.method} intervals"
        joint = f" (Bonferroni, {100 * self.confidence:g}% jointly)" if self.level > self.confidence else ""
        return f"{100 * self.level:.5g}% {kind}{joint}, from {len(self.distribution):,} resamples"


def difference(a: Bootstrap, b: Bootstrap, *, paired: bool, strength: bool = False) -> Bootstrap:
    """Return ``a - b`` with its intervals, for the statistics that both results name.

    Parameters
    ----------
    a, b : Bootstrap
        Results with the same number of resamples. The intervals have the confidence of ``a``.
    paired : bool
        True if the two sets share rows, as a subset and its superset do. Both results must then come from
        the same draw: the same whole-number ``rng``, all the rows, the same ``groups``, and ``subset=`` to
        choose among the rows. False if the sets are independent; any seeds will do.
    strength : bool
        Compare absolute values, to ask which correlation is the stronger.

    Returns
    -------
    Bootstrap

    Raises
    ------
    InputError
        If the results share no name, differ in their number of resamples, or are ``paired`` but come from
        different draws.

    Examples
    --------
    >>> import numpy as np
    >>> from mscfast.stats import bootstrap_spearman, difference
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> whole = bootstrap_spearman(x, x + noise, rng=1)
    >>> middle = bootstrap_spearman(x, x + noise, subset=abs(x) < 0.5, rng=1)
    >>> difference(whole, middle, paired=True).excludes_zero
    array([ True])
    """
    if len(a.distribution) != len(b.distribution):
        raise InputError(f"a has {len(a.distribution):,} resamples, but b has {len(b.distribution):,}.")
    if paired and (a._draw is None or a._draw != b._draw):
        raise InputError(
            "a and b do not come from the same draw. Give both the same whole-number rng, rows and groups, "
            "and choose rows with subset=. For independent sets, or with per_bin, pass paired=False."
        )
    in_a, in_b = _shared_columns(a.names, b.names)

    def subtract(first: Floats, second: Floats) -> Floats:
        first, second = first[..., in_a], second[..., in_b]
        if not paired and second.ndim == 2:
            second = np.roll(second, 1, axis=0)  # so that equal seeds do not tie the sets together
        return np.abs(first) - np.abs(second) if strength else first - second

    distribution = subtract(a.distribution, b.distribution)
    return Bootstrap(
        names=tuple(a.names[j] for j in in_a),
        estimate=subtract(a.estimate, b.estimate),
        distribution=distribution,
        n=np.maximum(a.n[in_a], b.n[in_b]) if paired else a.n[in_a] + b.n[in_b],
        confidence=a.confidence,
        bonferroni=a.bonferroni,
        method=b.method if a.method == PERCENTILE else a.method,
        _draw=a._draw if paired else None,
        _plausible=subtract(a._plausible, b._plausible) if BASIC in (a.method, b.method) else distribution,
    )


def _shared_columns(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[list[int], list[int]]:
    if a == b:
        return list(range(len(a))), list(range(len(b)))
    place = {name: j for j, name in enumerate(b)}
    if len(place) < len(b) or len(set(a)) < len(a):
        raise InputError("a and b cannot be matched by name, because a name occurs twice.")
    in_a = [j for j, name in enumerate(a) if name in place]
    if not in_a:
        raise InputError(f"a and b share no name: a has {listing(a)}, and b has {listing(b)}.")
    return in_a, [place[a[j]] for j in in_a]
