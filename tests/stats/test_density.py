import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import jensenshannon
from scipy.stats import gaussian_kde

from mscfast import InputError
from mscfast.stats import density_overlap

A, B = np.random.default_rng(0).normal(size=(2, 150))


@pytest.mark.parametrize(
    ("a", "b"), [(A, B + 1), (np.exp(A), B[:20] / 30 + 1), (A.round(), B[:2]), (A, np.append(B, 60))]
)
def test_equals_scipys_densities_on_a_fine_grid(a, b):
    grid = np.linspace(-20, 75, 30_001)
    f, g = gaussian_kde(a)(grid), gaussian_kde(b)(grid)
    result = density_overlap(a, b)
    assert_allclose(result.overlap, np.trapezoid(np.minimum(f, g), grid), atol=1e-4)
    assert_allclose(result.divergence, jensenshannon(f + 1e-200, g + 1e-200, base=2) ** 2, atol=1e-4)
    curves = result.curves[0]
    assert_allclose(curves.a, gaussian_kde(a)(curves.grid), atol=1e-4 * f.max())


@given(st.sampled_from([1e-150, 1e-6, 1, 1e9]), st.sampled_from([0, 1e9]), st.integers(2, 150))
def test_units_do_not_matter(factor, shift, n):
    expected = density_overlap(A[:n], B).overlap
    assert_allclose(
        density_overlap((A[:n] + shift)[::-1] * factor, (B + shift) * factor).overlap, expected, atol=1e-5
    )


def test_identical_distant_constant_and_missing_columns():
    a = np.column_stack([A, A, np.ones(150), np.full(150, np.nan)])
    result = density_overlap(a, np.vstack([np.column_stack([A, B + 1e12, B, B]), [np.nan] * 4]))
    assert_allclose(result.overlap, [1, 0, np.nan, np.nan], atol=1e-9)
    assert_allclose(result.divergence, [0, 1, np.nan, np.nan], atol=1e-9)
    assert result.curves[2] is None
    assert list(result.n_a) == [150, 150, 150, 0]
    assert "divergence" in repr(result)


def test_samples_must_have_the_same_columns():
    with pytest.raises(InputError, match="a has 1 column"):
        density_overlap(A, np.ones((3, 2)))
