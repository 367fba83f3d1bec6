"""Choosing equal subsets from several pools, so that their columns are distributed alike.

It starts from a random choice, and keeps making the exchange of a chosen row for an unchosen one that brings
its subset nearest to the others.
"""

from collections.abc import Sequence

import numpy as np

from mscfast.common.checks import Floats, Indices

_CLOSE = 0.01  # a standardised difference that is not worth reducing
_SHAPE_WEIGHTS = (0.5, 0.15, 0.03)  # of ranks and spreads against means, in successive attempts
_OUTGOING, _INCOMING = 128, 1024  # the rows tried for one exchange
_PATIENCE = 8


def standardised_differences(subsets: Sequence[Floats]) -> Floats:
    """Return the greatest difference between two subsets' means, in pooled SDs, for each column.

    For two subsets it has a sign: the second less the first.
    """
    means = np.array([values.mean(axis=0) for values in subsets])
    spread = np.sqrt(np.mean([values.var(axis=0, ddof=1) for values in subsets], axis=0))
    difference = means[1] - means[0] if len(means) == 2 else np.ptp(means, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.ptp(np.concatenate(subsets), axis=0) == 0, 0, difference / spread)


def first_choice(
    pools: Sequence[Indices], size: int, units: Indices, rng: np.random.Generator
) -> list[Indices]:
    """Draw up to ``size`` rows from each pool at random, and never two rows of one unit."""
    taken, drawn = np.zeros(units.max() + 1, bool), {}
    for place in np.argsort([len(pool) for pool in pools]).tolist():
        free = rng.permutation(pools[place][~taken[units[pools[place]]]])
        drawn[place] = free[np.sort(np.unique(units[free], return_index=True)[1])[:size]]
        taken[units[drawn[place]]] = True
    return [drawn[place] for place in range(len(pools))]


def _features(values: Floats, chosen: Indices, shape_weight: float) -> Floats:
    """Return the columns whose means are to agree: values, ranks and squares, scaled by the chosen rows."""
    sample = np.sort(values[chosen.ravel()], axis=0)
    spread = np.where(sample[0] < sample[-1], sample.std(axis=0), values.std(axis=0))
    scores = (values - sample.mean(axis=0)) / np.where(spread > 0, spread, 1)
    ranks = [np.searchsorted(known, column) for known, column in zip(sample.T, values.T, strict=True)]
    shapes = np.column_stack([np.transpose(ranks) * (12**0.5 / len(sample)), scores**2 / 2])
    return np.column_stack([scores, shape_weight * shapes])


def _exchange(
    features: Floats, pools: Sequence[Indices], chosen: Indices, units: Indices, rng: np.random.Generator
) -> None:
    """Improve ``chosen`` in place, until the subsets agree or exchanges stop helping."""
    count, size = chosen.shape
    sums, taken = features[chosen].sum(axis=1), np.zeros(units.max() + 1, bool)
    taken[units[chosen]] = True
    idle = 0
    while idle < _PATIENCE and np.ptp(sums, axis=0).max() > size * _CLOSE / 2:
        idle += 1
        for subset, pool in enumerate(pools):
            gap = (sums[subset] - sums.mean(axis=0)) * count / (count - 1)
            places = rng.choice(size, min(size, _OUTGOING), replace=False)
            incoming = rng.choice(pool, min(len(pool), _INCOMING), replace=False)
            outgoing = chosen[subset, places]
            without, added = gap - features[outgoing], features[incoming]
            losses = 2 * without @ added.T + (without**2).sum(axis=1)[:, None] + (added**2).sum(axis=1)
            losses[taken[units[incoming]] & (units[outgoing, None] != units[incoming])] = np.inf
            out, into = np.unravel_index(losses.argmin(), losses.shape)
            if losses[out, into] < gap @ gap * (1 - 1e-3 / size):
                sums[subset] += added[into] - features[outgoing[out]]
                taken[units[outgoing[out]]], taken[units[incoming[into]]] = False, True
                chosen[subset, places[out]], idle = incoming[into], 0


def balance(
    values: Floats, pools: Sequence[Indices], start: Indices, units: Indices, rng: np.random.Generator
) -> Indices:
    """Return rows, as subsets × size, whose ``values`` agree in mean and, as far as that allows, in shape."""
    chosen = start.copy()
    for shape_weight in _SHAPE_WEIGHTS if values.shape[1] else ():
        _exchange(_features(values, chosen, shape_weight), pools, chosen, units, rng)
        if abs(standardised_differences(list(values[chosen]))).max() <= _CLOSE:
            break
    return np.sort(chosen, axis=1)
