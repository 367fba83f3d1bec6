"""How evenly scores cover their scale."""

import numpy as np
from numpy.typing import ArrayLike

from mscfast import _core
from mscfast.common.checks import Floats, float_array
from mscfast.common.errors import InputError
from mscfast.common.runner import Progress
from mscfast.common.seeds import Seed
from mscfast.stats.bins import Scale, bin_edges, bin_numbers
from mscfast.stats.divergence import jensen_shannon
from mscfast.stats.intervals import BASIC, Bootstrap, confidence_level
from mscfast.stats.resampling import Draw, check_vectors, resample, resample_count, subset_mask
from mscfast.stats.samples import check_aligned, check_size

# The interval is made on the squared coefficient, whose bias does not depend on its size.
_POWERS = np.array([2.0, 1.0])


def _imbalance(counts: Floats) -> Floats:
    """Return the coefficient of variation and the divergence from uniform of each row of bin counts."""
    bins = counts.shape[-1]
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.stack([shares.std(axis=-1) * bins, jensen_shannon(shares, np.full(bins, 1 / bins))], axis=-1)


def bootstrap_balance(
    scores: ArrayLike,
    *,
    bins: int = 25,
    scale: Scale = None,
    groups: ArrayLike | None = None,
    subset: ArrayLike | None = None,
    confidence: float = 0.95,
    n_resamples: int = 10_000,
    rng: Seed = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Bootstrap:
    """Measure how far the scores are from covering their scale evenly, with bootstrap intervals.

    ``cv`` is the coefficient of variation of the bin counts (their population SD over their mean), and
    ``jsd`` the Jensen–Shannon divergence from uniform, in bits. Both are 0 for perfect balance and are biased
    upward, so the intervals are basic ones, clipped at 0: on the divergence, and on the squared coefficient.

    Parameters
    ----------
    scores : array of length n
        NaN is dropped.
    bins, scale
        As for `bin_counts`. Give the same ``scale`` to sets that are to be compared.
    groups, subset, confidence, n_resamples, rng, workers, progress
        As for `bootstrap_spearman`.

    Returns
    -------
    Bootstrap
        With the names ``cv`` and ``jsd``.

    Raises
    ------
    InputError
        If there are no scores, or one lies outside ``scale``.

    References
    ----------
    Penacchio, Javed, Raducanu, Otazu and Parraga, "The Minimum Semantic Content (MSC) Dataset", Figure 5.

    Examples
    --------
    >>> import numpy as np
    >>> from mscfast.stats import bootstrap_balance
    >>> scores = 1 + 4 * np.random.default_rng(0).beta(4, 4, size=5000)
    >>> bootstrap_balance(scores, scale=(1, 5), rng=1).estimate.round(1)
    array([0.8, 0.2])
    """
    values = float_array("scores", scores)
    check_size("scores", len(values))
    check_vectors(groups=groups, subset=subset)
    check_aligned(scores=scores, groups=groups, subset=subset)
    confidence = confidence_level(confidence)
    edges = bin_edges(values, bins, scale)
    rows = np.flatnonzero(~np.isnan(values) & subset_mask(subset))
    if len(rows) == 0:
        raise InputError("The subset holds no scores.")
    draw = Draw.of(len(values), groups, rng)
    unit_of, bin_of = draw.unit_of[rows], bin_numbers(values[rows], edges)

    def fill(start: int, out: Floats) -> None:
        counts = np.empty((len(out), bins))
        _core.bootstrap.histograms(unit_of, bin_of, draw.n_units, draw.key, start, counts)
        out[:] = _imbalance(counts)

    shape = (resample_count(n_resamples, 2), 2)
    distribution = resample(fill, shape, 4 * draw.n_units + len(rows) + 100 * bins, workers, progress)
    estimate = _imbalance(np.bincount(bin_of, minlength=bins).astype(np.float64))
    return Bootstrap(
        names=("cv", "jsd"),
        estimate=estimate,
        distribution=distribution,
        n=np.full(2, len(rows)),
        confidence=confidence,
        bonferroni=False,
        method=BASIC,
        _draw=draw.fingerprint(),
        _plausible=np.maximum(2 * estimate**_POWERS - distribution**_POWERS, 0) ** (1 / _POWERS),
    )
