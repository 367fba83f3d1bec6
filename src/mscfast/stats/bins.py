"""Equal bins over a rating scale, and the stretch of them that holds enough images."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mscfast.common.checks import Floats, Indices, float_array, whole_number
from mscfast.common.errors import InputError
from mscfast.common.options import spelled
from mscfast.stats.ranks import Codes

if TYPE_CHECKING:
    import pandas as pd

Scale: TypeAlias = tuple[float, float] | None

MAX_BINS = 10_000


def bin_edges(scores: Floats, bins: int, scale: Scale) -> Floats:
    """Return the edges of equal bins over the scale, which by default is the range of the scores."""
    bins = whole_number("bins", bins, high=MAX_BINS)
    present = scores[~np.isnan(scores)]
    if len(present) == 0:
        raise InputError("There are no scores to put into bins.")
    least, most = present.min(), present.max()
    if np.isinf([least, most]).any():
        raise InputError("An infinite score fits no bin.")
    if scale is None:
        if least == most:
            raise InputError(
                f"Every score is {least:g}, so they span no range. Name one with {spelled('scale')}."
            )
        return np.linspace(least, most, bins + 1)
    ends = float_array("scale", scale)
    if len(ends) != 2 or not (np.isfinite(ends).all() and ends[0] < ends[1]):
        raise InputError(f"scale must be (lowest, highest), not {scale!r}.")
    rounding = 1e-9 * (ends[1] - ends[0])
    if least < ends[0] - rounding or most > ends[1] + rounding:
        raise InputError(
            f"The scores run from {least:g} to {most:g}, beyond the scale {ends[0]:g} to {ends[1]:g}."
        )
    return np.linspace(ends[0], ends[1], bins + 1)


def bin_numbers(scores: Floats, edges: Floats) -> Codes:
    """Return each score's bin. A bin holds its lower edge, and the last one both of its edges."""
    return np.searchsorted(edges[1:-1], scores, side="right").astype(np.int32)


def longest_run(counts: Indices, min_count: int) -> tuple[int, int]:
    """Return the ends of the longest run of bins with ``min_count`` each; of equal runs, the fullest."""
    enough = np.concatenate([[False], counts >= min_count, [False]])
    runs = np.flatnonzero(enough[1:] != enough[:-1]).reshape(-1, 2).tolist()
    start, stop = max(runs, key=lambda run: (run[1] - run[0], counts[run[0] : run[1]].sum()), default=(0, 0))
    return start, stop


def bin_counts(scores: ArrayLike, *, bins: int = 25, scale: Scale = None) -> tuple[Indices, Floats]:
    """Count the scores in equal bins, as `numpy.histogram` does, and return the counts and the edges.

    ``scale`` is the (lowest, highest) that the bins cover, by default the range of the scores. A score
    outside it is an error, and NaN is dropped.

    Returns
    -------
    counts : ndarray of length ``bins``
    edges : ndarray of length ``bins + 1``

    Raises
    ------
    InputError
        If there are no scores, one lies outside ``scale``, or all are equal and there is no ``scale``.

    Examples
    --------
    >>> from mscfast.stats import bin_counts
    >>> bin_counts([1.2, 2.5, 2.7, 5.0], bins=4, scale=(1, 5))
    (array([1, 2, 0, 1]), array([1., 2., 3., 4., 5.]))
    """
    values = float_array("scores", scores)
    edges = bin_edges(values, bins, scale)
    return np.bincount(bin_numbers(values[~np.isnan(values)], edges), minlength=len(edges) - 1), edges


def usable_range(
    scores: ArrayLike, min_count: int | Sequence[int] | None = None, *, bins: int = 25, scale: Scale = None
) -> "pd.DataFrame":
    """Find the longest run of bins that hold at least ``min_count`` scores each.

    Parameters
    ----------
    scores : array of length n
    min_count : int or sequence of int, optional
        By default, every count from 1 to that of the fullest bin.
    bins, scale
        As for `bin_counts`.

    Returns
    -------
    DataFrame
        A row for each ``min_count``: the run's length ``bins``, its ends ``low`` and ``high`` on the scale
        (NaN if no bin is full enough), and the ``n`` scores in it. Of equally long runs, the fullest counts.

    Raises
    ------
    InputError
        As `bin_counts` does, and if a ``min_count`` is not a whole number from 1 up.

    References
    ----------
    Penacchio, Javed, Raducanu, Otazu and Parraga, "The Minimum Semantic Content (MSC) Dataset", Figure 5.

    Examples
    --------
    >>> from mscfast.stats import usable_range
    >>> usable_range([1.2, 2.5, 2.7, 5.0], bins=4, scale=(1, 5)).to_dict("list")
    {'bins': [2, 1], 'low': [1.0, 2.0], 'high': [3.0, 3.0], 'n': [3, 2]}
    """
    import pandas as pd

    counts, edges = bin_counts(scores, bins=bins, scale=scale)
    if min_count is None:
        thresholds = np.arange(1, counts.max() + 1)
    else:
        thresholds = np.array([whole_number("min_count", count) for count in np.ravel(min_count)], np.intp)
    # The run changes only where a threshold passes some bin's count.
    steps = np.append(np.unique(counts), counts.max() + 1)
    runs = np.array([longest_run(counts, step) for step in steps])
    start, stop = runs[np.searchsorted(steps[:-1], thresholds)].T
    below = np.concatenate([[0], np.cumsum(counts)])
    columns = {
        "bins": stop - start,
        "low": np.where(stop > start, edges[start], np.nan),
        "high": np.where(stop > start, edges[stop], np.nan),
        "n": below[stop] - below[start],
    }
    return pd.DataFrame(columns, index=pd.Index(thresholds, name="min_count"))
