import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.stats.multitest import multipletests

from mscfast import InputError, _core
from mscfast.common.seeds import seed_key
from mscfast.reference import resampling as reference
from mscfast.stats import holm, permutation_spearman, permutation_two_sample

KEY = seed_key(3)


def test_spearman_permutations_equal_the_reference(isa, awkward):
    x, y = awkward
    result = permutation_spearman(x, y, n_resamples=19, rng=3)
    assert_allclose(result.estimate, reference.spearman(x, y), atol=1e-14)
    assert_allclose(result.distribution, reference.permutation_spearman(x, y, KEY, 19), atol=1e-14)
    assert np.isnan([result.pvalue[7], result.adjusted_pvalue[7]]).all()


def test_a_long_shuffle_equals_the_reference(isa):
    y = np.arange(200_000.0)  # long enough for some draws to be rejected
    result = permutation_spearman(y, y, n_resamples=1, rng=3)
    assert_allclose(result.distribution, reference.permutation_spearman(y[:, None], y, KEY, 1), atol=1e-14)


@pytest.mark.parametrize("alternative", ["less", "greater", "two-sided"])
def test_pvalues_approach_scipys_exact_ones(alternative):
    x, y = np.array([1, 3, 2, 2, 6, 4, 5.0]), np.array([1, 1, 2, 5, 4, 3, 5.0])
    fold, side = (abs, "greater") if alternative == "two-sided" else (np.asarray, alternative)
    options = {"n_resamples": np.inf, "alternative": side}
    ranks = scipy.stats.rankdata([x, y], axis=1)
    exact = scipy.stats.permutation_test(
        ranks[:1], lambda a, axis: fold((a - 4) @ (ranks[1] - 4)), permutation_type="pairings", **options
    )
    ours = {"alternative": alternative, "n_resamples": 40_000, "rng": 0}
    assert permutation_spearman(x, y, **ours).pvalue[0] == pytest.approx(exact.pvalue, abs=0.007)

    a, b = x / 10, y[:4] / 10
    for statistic, pooled in [("mean", np.r_[a, b]), ("rank", scipy.stats.rankdata(np.r_[a, b]))]:
        exact = scipy.stats.permutation_test(
            (pooled[:7], pooled[7:]),
            lambda p, q, axis: fold(p.mean(axis) - q.mean(axis)).round(12),
            **options,
        )
        result = permutation_two_sample(a, b, statistic=statistic, **ours)
        assert result.estimate[0] == pytest.approx(pooled[:7].mean() - pooled[7:].mean())
        assert result.pvalue[0] == pytest.approx(exact.pvalue, abs=0.007)


def test_adjustment_counts_the_most_extreme_column():
    x = np.random.default_rng(0).normal(size=(60, 5))
    result = permutation_spearman(x[:, 1:], x[:, 0] + 0.3 * x[:, 1], n_resamples=999, rng=0)
    highest = abs(result.distribution).max(axis=1, keepdims=True)
    assert_allclose(
        result.adjusted_pvalue, (1 + (highest >= abs(result.estimate) - 1e-14).sum(axis=0)) / 1000
    )
    copies = permutation_spearman(x[:, [1, 1, 1]], x[:, 0], n_resamples=999, rng=0)
    assert_array_equal(copies.adjusted_pvalue, copies.pvalue)
    assert "999 permutations" in repr(result)


def test_a_sparse_column_does_not_drown_the_others():
    x = np.random.default_rng(0).normal(size=(500, 3))
    x[6:, 1] = np.nan
    assert (
        permutation_spearman(x[:, :2], x[:, 2] + 0.3 * x[:, 0], n_resamples=999, rng=0).adjusted_pvalue[0]
        < 0.01
    )


@pytest.mark.parametrize("split", [50, 100])
def test_two_sample_permutations_equal_the_reference(isa, awkward, split):
    a, b = np.split(awkward[0], [split])
    result = permutation_two_sample(a, b, n_resamples=19, rng=3)
    assert_allclose(result.estimate, np.nanmean(a, axis=0) - np.nanmean(b, axis=0), atol=1e-14)
    assert_allclose(result.distribution, reference.permutation_mean_difference(a, b, KEY, 19), atol=1e-14)
    assert np.isnan(result.pvalue[7])


def test_same_bits_at_any_worker_count():
    x = np.random.default_rng(0).normal(size=(3000, 6))
    x[::9, 2] = np.nan
    for test, samples in [(permutation_spearman, (x, x[:, 0])), (permutation_two_sample, (x[:900], x[900:]))]:
        one, three = (test(*samples, n_resamples=4000, rng=1, workers=count) for count in (1, 3))
        assert_array_equal(one.distribution, three.distribution)


@given(
    n=st.integers(2, 40),
    dtype=st.sampled_from([np.float64, np.float32, np.int8, bool]),
    step=st.sampled_from([1, 2, -1]),
    gaps=st.sampled_from([0, 0.3, 1]),
    statistic=st.sampled_from(["mean", "rank"]),
)
def test_any_shape_dtype_and_stride(n, dtype, step, gaps, statistic):
    rng = np.random.default_rng(n)
    table = rng.integers(0, 5, size=(2 * n, 3)).astype(dtype)[::step][:n]
    if table.dtype.kind == "f":
        table[rng.random(n) < gaps, 2] = np.nan
    table.flags.writeable = False
    result = permutation_spearman(table[:, 1:], table[:, 0], n_resamples=3, rng=3)
    expected = reference.permutation_spearman(table[:, 1:].astype(float), table[:, 0].astype(float), KEY, 3)
    assert_allclose(result.distribution, expected, atol=1e-13)
    one, other = (
        permutation_two_sample(*samples, statistic=statistic, n_resamples=3)
        for samples in [(table[:1], table[1:]), (table[1:], table[:1])]
    )
    assert_allclose(one.estimate, -other.estimate, atol=1e-13)
    assert not (one.adjusted_pvalue < one.pvalue).any()


def test_two_tables_are_matched_by_column_name():
    a = pd.DataFrame({"u": [1.0, 2, 3], "v": [10.0, 20, 30]})
    assert_allclose(permutation_two_sample(a + 1, a[["v", "u"]], n_resamples=5).estimate, 1)
    with pytest.raises(InputError, match="same columns"):
        permutation_two_sample(a, a.rename(columns={"v": "w"}))
    with pytest.raises(InputError, match="infinite values in v"):
        permutation_two_sample(a, a.replace(30, np.inf))
    with pytest.raises(InputError, match="Did you mean 'two-sided'"):
        permutation_two_sample(a, a, alternative="two.sided")


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels(pvalues):
    assert_allclose(holm([np.nan, *pvalues]), [np.nan, *multipletests(pvalues, method="holm")[1]])


def test_holm_takes_no_tests_and_only_probabilities():
    assert holm([]).shape == (0,)
    with pytest.raises(InputError, match="from 0 to 1"):
        holm([0.2, 1.5])


@pytest.mark.parametrize(("n", "m"), [(2, 1), (301, 35), (32_767, 2), (32_768, 2)])
def test_ranks_of_16_bits_and_more_equal_the_reference(isa, n, m):
    rng = np.random.default_rng(n)
    x, y = rng.normal(size=(n, m)), np.arange(n) > n - 3 if n > 999 else rng.normal(size=n)
    for scores in (y, x[:, 0]):
        result = permutation_spearman(x, scores, n_resamples=3, rng=3)
        assert_allclose(
            result.distribution, reference.permutation_spearman(x, 1.0 * scores, KEY, 3), atol=1e-13
        )


def test_the_largest_rank_products_do_not_overflow(isa):
    for n in (1000, 10_426, 32_767):
        pairs = np.full((1, (n + 1) // 2, _core.shuffles.PANEL, 2), 1 - n, np.int16)
        pairs[:, :, 1] = n - 1
        out = np.empty((1, 2))
        _core.shuffles.rank_products(np.full(n, n - 1, np.int16), pairs.view(np.int32)[..., 0], KEY, 0, out)
        assert out.tolist() == [[-n * (n - 1) ** 2, n * (n - 1) ** 2]]


def test_two_samples_with_several_panels_of_columns_equal_the_reference(isa):
    a, b = np.split(np.random.default_rng(0).normal(size=(333, 35)), [100])
    result = permutation_two_sample(a, b, n_resamples=5, rng=3)
    assert_allclose(result.distribution, reference.permutation_mean_difference(a, b, KEY, 5), atol=1e-14)
