"""The resampling loops as SciPy runs them, and as an expert would write them in NumPy.

Each takes columns without missing values and returns the statistic in each resample, a row each. A bootstrap
takes ``draw()``, which gives the rows of the next resample, so that it can be checked on our own draws.
"""

import numpy as np
import scipy.spatial
import scipy.stats

BATCH_VALUES = 500_000  # permuted values in one matrix product


def _batches(total, rows):
    size = max(16, BATCH_VALUES // rows)
    return [min(size, total - start) for start in range(0, total, size)]


def _unit_ranks(values):
    ranks = scipy.stats.rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2
    return ranks / np.linalg.norm(ranks, axis=-1, keepdims=True)


def numpy_permutation_spearman(x, y, resamples, rng):
    """Rank once, and multiply matrices."""
    columns, scores = _unit_ranks(x.T).T, _unit_ranks(y)
    batches = (np.tile(scores, (size, 1)) for size in _batches(resamples, len(y)))
    return np.vstack([rng.permuted(batch, axis=1, out=batch) @ columns for batch in batches])


def numpy_permutation_two_sample(a, b, resamples, rng):
    """Shuffle the weights of a difference of means, and multiply matrices."""
    pooled, weights = np.vstack([a, b]), np.repeat([1 / len(a), -1 / len(b)], [len(a), len(b)])
    batches = (np.tile(weights, (size, 1)) for size in _batches(resamples, len(pooled)))
    return np.vstack([rng.permuted(batch, axis=1, out=batch) @ pooled for batch in batches])


def numpy_choice_two_sample(a, b, resamples, rng):
    """Draw only the first sample's rows, which is less work than a shuffle, and multiply matrices."""
    pooled, sums = np.vstack([a, b]), []
    for size in _batches(resamples, len(pooled)):
        chosen = np.zeros((size, len(pooled)))
        for row in chosen:
            row[rng.choice(len(pooled), len(a), replace=False, shuffle=False)] = 1
        sums.append(chosen @ pooled)
    return np.vstack(sums) * (1 / len(a) + 1 / len(b)) - pooled.sum(axis=0) / len(b)


class _Sorted:
    """A variable that is sorted once. A running sum of any masses then gives its centred ranks."""

    def __init__(self, values):
        self.order = np.argsort(values)
        self.levels = np.unique(values, return_inverse=True)[1]
        self.tied = self.levels.max() < len(values) - 1

    def by_level(self, masses):
        return np.bincount(self.levels, masses) if self.tied else masses.take(self.order)

    def ranks(self, masses, total):
        """Return each level's mass and centred rank."""
        mass = self.by_level(masses)
        return mass, mass.cumsum() - (mass + total) / 2


def numpy_bootstrap_spearman(x, y, resamples, draw, bins=None):
    """Sort once, and rank each resample by ``bincount`` and ``cumsum``. With bins, it is the balanced one."""
    columns, scores, out = [_Sorted(column) for column in x.T], _Sorted(y), np.empty((resamples, x.shape[1]))
    for row in out:
        masses = np.bincount(draw(), minlength=len(y)).astype(np.float64)
        if bins is not None:
            masses /= np.maximum(np.bincount(bins, masses), 1)[bins]
        total = masses.sum()
        mass, ranks = scores.ranks(masses, total)
        moments, y_squares = masses * ranks[scores.levels], (mass * ranks) @ ranks
        untied_squares, own = (total**3 - (masses * masses) @ masses) / 12, moments @ masses / 2
        for j, column in enumerate(columns):
            if column.tied:
                mass, ranks = column.ranks(masses, total)
                products, squares = column.by_level(moments) @ ranks, (mass * ranks) @ ranks
            else:  # the squares, and what centring takes away, are the same in every such column
                products = column.by_level(moments) @ column.by_level(masses).cumsum() - own
                squares = untied_squares
            row[j] = products / np.sqrt(squares * y_squares)
    return out


def numpy_bootstrap_balance(bins, resamples, draw):
    """Count the bins of the drawn rows."""
    return _imbalance(np.array([np.bincount(bins.take(draw())) for _ in range(resamples)]) / len(bins))


def numpy_multinomial_balance(bins, resamples, rng):
    """Draw the bin counts themselves. This cannot draw groups, nor pair a set with a part of it."""
    return _imbalance(rng.multinomial(len(bins), np.bincount(bins) / len(bins), resamples) / len(bins))


def _imbalance(shares):
    even = np.full_like(shares, 1 / shares.shape[1])
    divergence = scipy.spatial.distance.jensenshannon(shares, even, base=2, axis=1) ** 2
    return np.column_stack([shares.std(axis=1) / even[:, 0], divergence])


def scipy_bootstrap_spearman(x, y, resamples, draw):
    """Call `scipy.stats.spearmanr` on each resample."""
    samples = (draw() for _ in range(resamples))
    return np.array([scipy.stats.spearmanr(x[rows], y[rows]).statistic[-1, :-1] for rows in samples])


def scipy_permutation_spearman(x, y, resamples, rng):
    """Call `scipy.stats.spearmanr` on each permutation."""
    return np.array(
        [scipy.stats.spearmanr(x, rng.permutation(y)).statistic[-1, :-1] for _ in range(resamples)]
    )


def scipy_permutation_two_sample(a, b, resamples, rng):
    """Give `scipy.stats.permutation_test` a vectorised difference of means."""

    def difference(first, second, axis):
        return first.mean(axis=axis) - second.mean(axis=axis)

    batch = max(1, BATCH_VALUES // (a.size + b.size))
    test = scipy.stats.permutation_test((a, b), difference, n_resamples=resamples, batch=batch, rng=rng)
    return test.null_distribution
