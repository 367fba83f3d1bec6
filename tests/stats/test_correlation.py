import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from mscfast import InputError, _core
from mscfast.common.seeds import seed_key
from mscfast.reference import resampling as reference
from mscfast.stats import balanced_spearman, bootstrap_spearman, difference, usable_range

KEY = seed_key(3)


def scipy_rho(x, y):
    kept = ~np.isnan(x.T + y)
    return [
        scipy.stats.spearmanr(column[rows], y[rows]).statistic for column, rows in zip(x.T, kept, strict=True)
    ]


def test_estimates_equal_scipy(awkward):
    x, y = awkward
    y[::17] = np.nan
    x[3, 0] = np.inf
    result = bootstrap_spearman(x, y, n_resamples=10)
    assert_allclose(result.estimate[:7], scipy_rho(x[:, :7], y), atol=1e-14)
    assert_array_equal(result.n, (~np.isnan(x + y[:, None])).sum(axis=0))


def test_real_ava_estimates_equal_scipy(data):
    votes = pd.read_csv(data / "ava/ava_votes_qip_subset.csv")
    qips = pd.read_csv(data / "ava/AVA_QIPs.csv")
    counts = votes.iloc[:, 1:11].to_numpy()
    rows = pd.Index(qips.iloc[:, 0].astype(str).str.extract(r"(\d+)")[0].astype(int)).get_indexer(
        votes.iloc[:, 0].astype(str).str.extract(r"(\d+)")[0].astype(int)
    )
    assert (rows >= 0).sum() == 379
    x, y = qips.select_dtypes("number").to_numpy()[rows], counts @ np.arange(1, 11) / counts.sum(axis=1)
    assert_allclose(bootstrap_spearman(x, y, n_resamples=10).estimate, scipy_rho(x, y), atol=1e-14)


@pytest.mark.parametrize("grouped", [False, True])
def test_resamples_equal_the_reference(isa, awkward, grouped):
    x, y = awkward
    groups = pd.factorize(np.random.default_rng(0).integers(40, size=150))[0] if grouped else None
    subset = np.arange(150) % 5 > 0 if grouped else None
    result = bootstrap_spearman(x, y, n_resamples=19, groups=groups, subset=subset, rng=3)
    assert_allclose(
        result.distribution, reference.bootstrap_spearman(x, y, KEY, 19, groups, subset), atol=1e-13
    )


@pytest.mark.parametrize("per_bin", [None, 30])
def test_balanced_resamples_equal_the_reference(isa, awkward, per_bin):
    x, y = awkward
    options = {"bins": 8, "scale": (-4.05, 3.95)}
    run = usable_range(y, 5, **options).iloc[0]
    inside = (run.low <= y) & (y < run.high)
    bins = np.floor(y - run.low).astype(int)
    result = balanced_spearman(x, y, min_count=5, per_bin=per_bin, n_resamples=19, rng=3, **options)
    if per_bin:
        expected = reference.subsample_spearman(x[inside], y[inside], KEY, 19, bins[inside], per_bin)
    else:
        expected = reference.bootstrap_spearman(x, y, KEY, 19, subset=inside, bins=bins)
    assert 0 < inside.sum() < len(y)
    assert_allclose(result.distribution, expected, atol=1e-13)
    assert_allclose(result.estimate, reference.spearman(x[inside], y[inside], bins[inside]), atol=1e-13)
    assert result.method == ("subsampling spread" if per_bin else "percentile")


def test_balanced_equals_scipy_on_rows_repeated_to_even_bins():
    rng = np.random.default_rng(0)
    bins = np.repeat([0, 1, 2], [10, 60, 20])
    y = bins + rng.random(90).round(1) * 0.9
    x = (y + rng.normal(size=90)).round(1)
    repeated = np.repeat(np.arange(90), 60 // np.bincount(bins)[bins])
    result = balanced_spearman(x, y, bins=3, scale=(0, 3), min_count=10, n_resamples=1)
    assert_allclose(result.estimate, scipy.stats.spearmanr(x[repeated], y[repeated]).statistic)


def test_a_planted_sign_reversal_is_found():
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.uniform(2.5, 3.5, 5000), rng.uniform(1, 5, 1500)])
    x = np.where(abs(y - 3) < 0.5, 3 - y, (y - 3) / 2) + rng.normal(0, 0.3, len(y))
    plain = bootstrap_spearman(x, y, n_resamples=500, rng=1)
    balanced = balanced_spearman(x, y, bins=16, n_resamples=500, rng=1)
    assert plain.high < 0 < balanced.low
    assert difference(balanced, plain, paired=True).low > 0


def test_intervals_are_bonferroni_percentiles(awkward):
    result = bootstrap_spearman(*awkward, n_resamples=2000, rng=0)
    ends = np.nanquantile(result.distribution[:, :7], [0.025 / 8, 1 - 0.025 / 8], axis=0)
    assert_allclose([result.low[:7], result.high[:7]], ends, atol=1e-15)
    assert result.n_beyond[0] == (result.distribution[:, 0] < result.low[0]).sum() == 7
    assert result.n_undefined[6] == pytest.approx(2000 / np.e, rel=0.1)
    assert result.n_undefined[7] == 2000
    assert np.isnan([result.estimate[7], result.low[7], result.high[7]]).all()
    assert bootstrap_spearman(*awkward, n_resamples=10, bonferroni=False).level == 0.95


def test_interval_agrees_with_scipys_bootstrap(awkward):
    x, y = awkward[0][:, 0], awkward[1]

    def rho(a, b, axis):
        return scipy.stats.pearsonr(*scipy.stats.rankdata([a, b], axis=-1), axis=axis).statistic

    expected = scipy.stats.bootstrap((x, y), rho, paired=True, n_resamples=4000, method="percentile", rng=0)
    result = bootstrap_spearman(x, y, rng=0)
    assert_allclose([result.low[0], result.high[0]], expected.confidence_interval, atol=0.01)


@pytest.mark.parametrize("function", [bootstrap_spearman, balanced_spearman])
def test_same_bits_at_any_worker_count_and_instruction_set(function, monkeypatch):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(3000, 12)).round(2), rng.normal(size=3000)
    calls = []
    first = function(x, y, n_resamples=2500, rng=7, workers=1, progress=lambda *done: calls.append(done))
    assert len(calls) > 2
    assert calls[-1] == (2500, 2500)
    assert_array_equal(function(x, y, n_resamples=2500, rng=7, workers=3).distribution, first.distribution)
    for name in _core.supported_instruction_sets():
        monkeypatch.setenv("MSCFAST_ISA", name)
        assert_array_equal(function(x, y, n_resamples=21, rng=7).distribution, first.distribution[:21])


def test_millions_of_rows_keep_their_precision():
    n = 3_200_000  # the sum of squared ranks passes 2**63
    y = np.arange(n, dtype=np.float64)
    x = np.column_stack([-y, (y + n // 4) % n, y == n - 1])
    result = bootstrap_spearman(x, y, n_resamples=1, rng=3)
    rotated = 1 - 6 * (n // 4) * (n - n // 4) / (n**2 - 1)
    assert_allclose(result.estimate, [-1, rotated, np.sqrt(3 / (n + 1))], rtol=1e-10)
    assert_allclose(result.distribution[0, :2], [-1, rotated], atol=0.003)


def test_a_resample_of_255_000_rows_equals_the_reference():
    rng = np.random.default_rng(0)
    y = rng.normal(size=255_494)
    x = np.column_stack([y + rng.normal(size=len(y)), (y + rng.normal(size=len(y))).round()])
    result = bootstrap_spearman(x, y, n_resamples=1, rng=3)
    assert_allclose(result.distribution, reference.bootstrap_spearman(x, y, KEY, 1), atol=1e-12)


@given(
    n=st.integers(2, 40),
    m=st.integers(1, 3),
    dtype=st.sampled_from([np.float64, np.float32, np.int8, bool]),
    step=st.sampled_from([1, 2, -1]),
    gaps=st.sampled_from([0, 0.3, 1]),
)
def test_any_shape_dtype_and_stride(n, m, dtype, step, gaps):
    rng = np.random.default_rng(n)
    table = np.asfortranarray(rng.integers(0, 5, size=(2 * n, m + 1)).astype(dtype))[::step][:n]
    if table.dtype.kind == "f":
        table[:, 1:][rng.random((n, m)) < gaps] = np.nan
    table.flags.writeable = False
    x, y = table[:, 1:].astype(float), table[:, 0].astype(float)
    plain = bootstrap_spearman(table[:, 1:], table[:, 0], n_resamples=3, rng=3)
    assert_allclose(plain.distribution, reference.bootstrap_spearman(x, y, KEY, 3), atol=1e-13)
    options = {"bins": 1, "min_count": 1, "scale": (0, 4), "n_resamples": 3, "rng": 3}
    one_bin = balanced_spearman(table[:, 1:], table[:, 0], **options)
    assert_allclose(one_bin.distribution, plain.distribution, atol=1e-13)


def test_results_print_with_their_names(awkward):
    x, y = awkward
    result = bootstrap_spearman(pd.DataFrame(x[:, :2], columns=["slope", "<b>"]), y, n_resamples=100)
    assert "97.5% percentile intervals" in repr(result)
    assert "slope" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": []}, "x is empty"),
        ({"x": [1, 2]}, "x has 2 rows, but y has 4"),
        ({"x": list("abcd")}, "x must hold real numbers"),
        ({"y": [np.nan, np.nan, np.nan, 1]}, "at least 2 rows"),
        ({"groups": ["a", None, "b", "b"]}, "no label at position 1"),
        ({"groups": [1, 1, 1, 1]}, "at least 2 groups"),
        ({"groups": "scene"}, "one entry for each row"),
        ({"subset": [0, 1, 2, 3]}, "True or False"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"n_resamples": 10**12}, "n_resamples must be"),
        ({"x": pd.Series([1, 2, 3, 4]), "y": pd.Series([1, 2, 3, 4])[::-1]}, "different orders"),
        ({"min_count": 50}, "No bin holds 50 rows"),
        ({"per_bin": 5, "groups": [1, 1, 2, 2]}, "cannot be combined"),
        ({"scale": (2, 3)}, "beyond the scale"),
        ({"per_bin": 60_000, "bins": 4}, "too large to rank"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        balanced_spearman(
            **{"x": [1, 3, 2, 4], "y": [1, 2, 3, 4], "min_count": 1, "n_resamples": 5, **changes}
        )


@pytest.mark.parametrize("n", [70, 700, 15_000])
def test_every_density_of_ties_equals_the_reference(isa, n):
    rng = np.random.default_rng(n)
    y = rng.normal(size=n)
    z = y + rng.normal(size=n)
    one_pair = np.r_[z[1], z[1:]]
    long_runs = [z.clip(-1, 2), z.clip(-1, 2).round(2), z > 0, np.ones(n)]
    x = np.column_stack([y, -y, z, one_pair, z.round(4), z.round(2), *long_runs, np.where(z > 2, np.nan, z)])
    result = bootstrap_spearman(x, y, n_resamples=2, rng=3)
    assert_allclose(result.distribution, reference.bootstrap_spearman(x, y, KEY, 2), atol=1e-13)


def test_a_large_group_drawn_often_does_not_overflow_a_stretch(isa):
    y = np.arange(9000.0)
    x, groups = np.column_stack([y, y // 2, y // 999]), np.arange(9000) // 1500
    result = bootstrap_spearman(x, y, groups=groups, n_resamples=5, rng=3)
    assert_allclose(result.distribution, reference.bootstrap_spearman(x, y, KEY, 5, groups), atol=1e-13)
