import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import jensenshannon
from scipy.stats import variation

from mscfast import InputError
from mscfast.common.seeds import seed_key
from mscfast.reference import resampling as reference
from mscfast.stats import bin_counts, bootstrap_balance, difference, usable_range

SCORES = 1 + 4 * np.random.default_rng(0).beta(3, 4, size=1200)


def test_estimates_equal_scipy():
    counts, _ = np.histogram(SCORES, 25, (1, 5))
    result = bootstrap_balance(np.append(SCORES, np.nan), scale=(1, 5), n_resamples=5)
    assert_allclose(result.estimate, [variation(counts), jensenshannon(counts, np.ones(25), base=2) ** 2])
    assert_array_equal(result.n, 1200)


@pytest.mark.parametrize("groups", [None, np.arange(1200) // 3])
def test_resamples_equal_the_reference(isa, groups):
    result = bootstrap_balance(SCORES, scale=(1, 5), groups=groups, n_resamples=19, rng=3)
    expected = reference.bootstrap_balance(SCORES, np.linspace(1, 5, 26), seed_key(3), 19, groups)
    assert_allclose(result.distribution, expected, atol=1e-13)


@pytest.mark.parametrize("scores", [SCORES, np.linspace(1, 5, 1200)])
def test_intervals_are_basic_and_clipped(scores):
    result = bootstrap_balance(scores, n_resamples=2001, rng=0)
    quantiles = np.quantile(result.distribution ** [2, 1], [0.975, 0.025], axis=0)
    expected = np.maximum(2 * result.estimate ** [2, 1] - quantiles, 0) ** [0.5, 1]
    assert_allclose([result.low, result.high], expected)


def test_added_extremes_improve_the_balance_of_a_nested_set():
    scores = np.concatenate([SCORES, np.linspace(1, 5, 300)])
    whole = bootstrap_balance(scores, n_resamples=8000, rng=0, workers=1)
    originals = bootstrap_balance(scores, subset=np.arange(1500) < 1200, n_resamples=8000, rng=0)
    gain = difference(whole, originals, paired=True)
    assert ((gain.low < gain.estimate) & (gain.estimate < gain.high) & (gain.high < 0)).all()
    assert_array_equal(
        bootstrap_balance(scores, n_resamples=8000, rng=0, workers=3).distribution, whole.distribution
    )


@given(
    st.lists(st.integers(0, 20), min_size=1, max_size=60),
    st.integers(1, 12),
    st.sampled_from([np.uint8, np.float32, np.float64]),
)
def test_counts_and_usable_range_equal_brute_force(values, bins, dtype):
    scores = np.array(values, dtype)[::-1]
    scores.flags.writeable = False
    options = {"bins": bins, "scale": (0, 20)}
    counts, edges = bin_counts(scores, **options)
    assert_array_equal(counts, np.histogram(values, bins, (0, 20))[0])
    assert_allclose(
        bootstrap_balance(scores, n_resamples=2, **options).estimate[0], variation(counts), atol=1e-12
    )
    table = usable_range(scores, **options)
    assert list(table.index) == list(range(1, counts.max() + 1))
    for least, row in table.iterrows():
        runs = [list(run) for full, run in itertools.groupby(counts, lambda c, t=least: c >= t) if full]
        assert (row.bins, row.n) == max((len(run), sum(run)) for run in runs)
        assert counts[(edges[:-1] >= row.low) & (edges[1:] <= row.high)].sum() == row.n


def test_no_usable_range():
    row = usable_range(SCORES, 5000).loc[5000]
    assert (row.bins, row.n) == (0, 0)
    assert np.isnan([row.low, row.high]).all()


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ([], {}, "no scores"),
        ([1, np.inf], {}, "infinite"),
        ([2, 2], {}, "span no range"),
        ([1, 2], {"scale": (5, 1)}, "lowest, highest"),
        ([1, 2], {"bins": 0}, "bins must be"),
        ([1, 2], {"subset": [False, False]}, "subset holds no scores"),
    ],
)
def test_bad_input_is_named(scores, options, message):
    with pytest.raises(InputError, match=message):
        bootstrap_balance(scores, **options)
