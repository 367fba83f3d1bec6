import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import truncnorm

from mscfast import InputError, _core
from mscfast.ratings import FIT_COLUMNS, fit_truncated_gaussian
from mscfast.reference import fit as reference
from tests.ratings.oracle import objective, scipy_fit

METHODS = ("msc", "likelihood")


def histograms(rows, categories, concentration=2.0, votes=100):
    rng = np.random.default_rng(categories)
    return rng.multinomial(votes, rng.dirichlet([concentration] * categories, rows))


def assert_local_minima(counts, method):
    fits = fit_truncated_gaussian(counts, method=method)
    mu, sigma, size = fits.mu.to_numpy(), fits.sigma.to_numpy(), counts.shape[1]
    at_fit = objective(counts, mu, sigma, method)
    np.testing.assert_allclose(fits.objective / (1 if method == "msc" else fits.n_votes), at_fit, atol=1e-11)
    assert fits.converged.all()
    for radius, angle in itertools.product((1e-3, 1e-2), np.arange(12) * np.pi / 6):
        near_mu = np.clip(mu + radius * np.cos(angle), 0.5, size + 0.5)
        near_sigma = np.clip(sigma + radius * np.sin(angle), 0.5, np.inf if method == "msc" else size)
        assert (at_fit - objective(counts, near_mu, near_sigma, method)).max() < 1e-7


def test_published_msc_scores(data, isa):
    table = pd.read_csv(data / "msc/ratings_excerpt.csv", decimal=",")
    fits = fit_truncated_gaussian(table.iloc[:, 1:6])
    assert len(fits) == 143
    np.testing.assert_allclose(fits.mu, table.Mu, atol=5e-4)
    np.testing.assert_allclose(fits.sigma, table.Sigma, atol=5e-4)
    np.testing.assert_allclose(fits.objective, table.FminsearchFVAL, atol=1e-5)
    assert (fits.iterations == table.Iterations).sum() >= 120


@pytest.mark.parametrize("method", METHODS)
def test_koniq_fits_are_local_minima(data, method):
    table = pd.read_csv(data / "koniq/koniq10k_distributions_sets.csv")
    assert_local_minima(np.rint(table.iloc[:, 1:6].to_numpy() * table[["c_total"]].to_numpy()), method)


@pytest.mark.parametrize("method", METHODS)
def test_unanimous_flat_and_u_shaped_votes_give_local_minima(method):
    assert_local_minima(np.array([*itertools.product((0, 1, 20, 50), repeat=5)][1:]), method)
    for size in (2, 3, 7, 10, 101):
        alone = 100 * np.eye(size)
        assert_local_minima(
            np.vstack([alone[:: size // 10 + 1], np.ones(size), alone[0] + alone[-1]]), method
        )


def test_search_is_scipys_step_for_step():
    counts = histograms(25, 5, concentration=6)
    fits = fit_truncated_gaussian(counts, method="msc")
    for row, fit in zip(counts, fits.itertuples(), strict=True):
        peer = scipy_fit(row, "msc")
        assert fit.iterations == peer.nit
        assert fit.objective <= peer.fun + 1e-12
        if not fit.restarts:
            np.testing.assert_allclose([fit.mu, fit.sigma], peer.x, atol=1e-9)


@pytest.mark.parametrize("categories", [3, 5, 10])
def test_a_few_newton_steps_find_a_likelihood_as_high_as_scipys(categories):
    counts = np.vstack([histograms(15, categories, concentration) for concentration in (6, 0.3)])
    fits = fit_truncated_gaussian(counts, method="likelihood")
    assert fits.iterations.median() < 10
    for row, fit in zip(counts, fits.itertuples(), strict=True):
        peer = scipy_fit(row, "likelihood")
        assert fit.objective / 100 <= peer.fun + 1e-12
        if not fit.bound:
            np.testing.assert_allclose([fit.mu, fit.sigma], peer.x, atol=3e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("categories", [4, 5, 11])
def test_kernel_equals_reference_on_every_instruction_set(monkeypatch, method, categories):
    counts = np.vstack([histograms(5, categories), histograms(5, categories, concentration=0.2)])
    expected = pd.DataFrame([reference.fit(row, method == "likelihood") for row in counts.tolist()])
    widest = fit_truncated_gaussian(counts, method=method)
    np.testing.assert_allclose(widest[["mu", "sigma"]], expected[["mu", "sigma"]], atol=3e-4)
    np.testing.assert_allclose(widest.objective, expected.objective, atol=1e-6)
    assert (widest.iterations == expected.iterations)[expected.restarts == 0].all()
    for isa in _core.supported_instruction_sets():
        monkeypatch.setenv("MSCFAST_ISA", isa)
        pd.testing.assert_frame_equal(fit_truncated_gaussian(counts, method=method), widest, check_exact=True)


def test_likelihood_recovers_the_gaussian_that_made_the_votes():
    mu, sigma = 8.3, 2.1
    shares = np.diff(truncnorm.cdf(np.arange(11) + 0.5, (0.5 - mu) / sigma, (10.5 - mu) / sigma, mu, sigma))
    fit = fit_truncated_gaussian(np.rint(1e9 * shares)).iloc[0]
    assert fit.method == "likelihood"
    assert (fit.mu, fit.sigma) == pytest.approx((mu, sigma), abs=1e-3)


def test_a_vote_too_far_out_for_plain_arithmetic_still_counts():
    counts = np.zeros(101)
    counts[[10, 100]] = 20_000, 1
    fit = fit_truncated_gaussian(counts).iloc[0]
    assert fit.objective == pytest.approx(reference.fit(counts.tolist(), likelihood=True).objective, rel=1e-8)


def test_votes_are_described_and_bounds_named():
    counts = pd.DataFrame(
        [[0, 0, 9, 0, 0], [4] * 5, [0] * 5, [1, 0, 0, 0, 0], [1, 2, 3, 9, 30]], index=[*"abcde"]
    )
    fits = fit_truncated_gaussian(counts, method="likelihood")
    assert list(fits.index) == [*"abcde"]
    assert list(fits) == [name for name in FIT_COLUMNS if name in fits]
    assert list(fits.bound) == ["sigma low", "sigma high", "", "mu low, sigma low", "mu high"]
    assert list(fits.peak) == [3, -1, -1, 1, 5]
    assert list(fits.n_votes) == [9, 20, 0, 1, 45]
    assert list(fits.notes) == ["", "", "no votes", "", ""]
    assert list(fits.mu.isna()) == [False, False, True, False, False]
    votes = np.repeat([1, 2, 3, 4, 5], counts.loc["e"])
    assert (fits.vote_mean["e"], fits.vote_sd["e"]) == pytest.approx((votes.mean(), votes.std(ddof=1)))


def test_a_fit_depends_on_neither_workers_nor_neighbours():
    counts = histograms(3000, 5)
    alone = fit_truncated_gaussian(counts, workers=1)
    pd.testing.assert_frame_equal(fit_truncated_gaussian(counts, workers=3), alone, check_exact=True)
    np.testing.assert_array_equal(fit_truncated_gaussian(counts[::-1]).mu[::-1], alone.mu)


@given(
    st.sampled_from([np.uint8, np.int64, np.float32]).flatmap(
        lambda dtype: arrays(
            dtype, st.tuples(st.integers(0, 70), st.integers(2, 12)), elements=st.integers(0, 9)
        )
    ),
    st.sampled_from([lambda a: a, np.asfortranarray, lambda a: a[::-2, ::-1]]),
    st.sampled_from(METHODS),
)
def test_any_array_of_counts_is_fitted_within_the_bounds(counts, arrange, method):
    counts = arrange(counts)
    counts.flags.writeable = False
    fits = fit_truncated_gaussian(counts, method=method)
    np.testing.assert_array_equal(fits.n_votes, counts.sum(axis=1))
    voted = fits[fits.n_votes > 0]
    assert voted.mu.between(0.5, counts.shape[1] + 0.5).all()
    assert (voted.sigma >= 0.5).all()


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([[1, 2], [3, -1]], {}, "row 1, column 1"),
        ([[0.2, 0.8]], {}, "whole numbers"),
        ([[1, np.nan]], {}, "holds nan"),
        ([[1, np.inf]], {}, "holds inf"),
        ([[1], [2]], {}, "categories"),
        (np.ones((2, 2, 2)), {}, "dimension"),
        ([[1, 2]], {"method": "likelyhood"}, "Did you mean 'likelihood'"),
    ],
)
def test_bad_input_is_refused_by_name(counts, options, message):
    with pytest.raises(InputError, match=message):
        fit_truncated_gaussian(counts, **options)
