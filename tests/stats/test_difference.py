import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mscfast import InputError
from mscfast.stats import bootstrap_spearman, difference


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    y = rng.normal(size=400)
    return pd.DataFrame(y[:, None] * [1, -1, 0] + rng.normal(size=(400, 3)), columns=list("abc")), y


def test_a_nested_difference_is_narrower_than_an_independent_one(sample):
    whole = bootstrap_spearman(*sample, n_resamples=2000, rng=1)
    most = bootstrap_spearman(*sample, subset=np.arange(400) >= 20, n_resamples=2000, rng=1)
    nested, independent = difference(whole, most, paired=True), difference(whole, most, paired=False)
    assert_array_equal(nested.distribution, whole.distribution - most.distribution)
    assert_allclose(nested.low, np.quantile(nested.distribution, 0.025 / 3, axis=0))
    variances = whole.distribution.var(axis=0) + most.distribution.var(axis=0)
    assert_allclose(independent.distribution.var(axis=0), variances, rtol=0.1)
    assert (nested.distribution.var(axis=0) < variances / 10).all()


def test_strength_ignores_the_sign_and_names_are_matched(sample):
    x, y = sample
    a = bootstrap_spearman(x, y, n_resamples=50, rng=1)
    b = bootstrap_spearman(-x[["c", "b"]], y, n_resamples=50, rng=1)
    result = difference(a, b, paired=True, strength=True)
    assert result.names == ("b", "c")
    assert result.level == pytest.approx(0.975)
    assert_array_equal([result.estimate, result.low, result.high], 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rng": 2}, "same draw"),
        ({"groups": np.arange(400) // 2}, "same draw"),
        ({"n_resamples": 6}, "a has 5 resamples"),
        ({"x": np.arange(400)}, "share no name"),
    ],
)
def test_results_that_cannot_be_paired_are_refused(sample, changes, message):
    options = {"x": sample[0], "y": sample[1], "n_resamples": 5, "rng": 1}
    with pytest.raises(InputError, match=message):
        difference(bootstrap_spearman(**options), bootstrap_spearman(**options | changes), paired=True)
