"""Tests, means and own slopes, against textbook answers, statsmodels and dense matrices."""

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.stats
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

from benchmarks.simulations import mixed_errors, mixed_large
from mscfast import InputError
from mscfast.mixed import fit_mixed, information, iterative, likelihood, likelihood_ratio_test
from mscfast.reference import mixed as reference
from tests.mixed.cases import simulated


def covariance_of(model, grouping):
    sd = np.sqrt(model.variances.filter(like=grouping).to_numpy())
    return model.correlations[grouping].fillna(0).to_numpy() * np.outer(sd, sd)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), reml=st.booleans())
def test_correlated_slopes_end_at_a_maximum(seed, reml):
    table = simulated(seed).query("rater < 10 and item < 12")
    model = fit_mixed(table, "y ~ x + (x + w | rater)", reml=reml)
    values = np.column_stack([np.ones(len(table)), table.x, table.w])
    z = reference.random_matrix(pd.factorize(table.rater)[0], values)

    def log_likelihood(ratios):
        shared = z @ np.kron(np.eye(z.shape[1] // 3), ratios) @ z.T
        return reference.log_likelihood(shared, table.y.to_numpy(), values[:, :2], reml)

    best = covariance_of(model, "rater") / model.variances["Residual"]
    assert model.converged
    assert model.log_likelihood == pytest.approx(log_likelihood(best), abs=1e-5)
    root = np.real(scipy.linalg.sqrtm(best + 1e-12 * np.eye(3)))
    for nudge in np.random.default_rng(seed).normal(0, 0.01, (6, 3, 3)):
        assert log_likelihood((root + nudge) @ (root + nudge).T) < model.log_likelihood + 1e-5


def test_an_uncentred_uncorrelated_slope_reaches_the_higher_of_two_maxima():
    rng = np.random.default_rng(0)
    rater, x = np.arange(200) % 20, rng.normal(size=200)
    y = 3 * rng.normal(size=20)[rater] * x + rng.normal(size=200)
    model = fit_mixed({"rater": rater, "x": x + 30, "y": y}, "y ~ x + (x || rater)")
    values, same = np.column_stack([np.ones(200), x + 30]), np.equal.outer(rater, rater)
    truth = reference.log_likelihood(same * (values * [9 * 900, 9] @ values.T), y, values, reml=True)
    assert model.log_likelihood > truth > reference.log_likelihood(0.01 * same, y, values, reml=True)


def test_a_singular_fit_names_its_cause():
    rng = np.random.default_rng(0)
    x, noise = np.tile([-1.0, 1, -1, 1], 12), np.repeat(rng.normal(size=12), 4) * np.tile([1, 1, -1, -1], 12)
    table = pd.DataFrame({"rater": np.arange(48) // 4, "x": x, "own": np.repeat(rng.normal(0, 3, 12), 4)})
    flat = fit_mixed(table.assign(y=table.own + noise), "y ~ x + (x | rater)")
    assert (flat.converged, flat.singular, flat.at_zero) == (True, True, ("x | rater",))
    assert "x | rater is estimated as zero" in flat.summary()
    tied = fit_mixed(table.assign(y=table.own * (1 - x / 2) + noise), "y ~ x + (x | rater)")
    assert (tied.singular, tied.at_zero, tied.dependent_effects) == (True, (), ("rater",))
    assert tied.correlations["rater"].loc["x", "(Intercept)"] == pytest.approx(-1)


def test_a_balanced_design_gives_the_textbook_answers():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(14, 1, 1)) + rng.normal(size=(14, 2, 1)) + rng.normal(0, 0.5, (14, 2, 3))
    rater, kind, _ = np.indices(y.shape).reshape(3, -1)
    table = pd.DataFrame({"y": y.ravel(), "rater": rater, "kind": kind})
    row = fit_mixed(table, "y ~ kind + (kind | rater)", confidence=0.9).fixed.loc["kind"]
    paired = scipy.stats.ttest_rel(*y.mean(axis=2).T[::-1])
    expected = [paired.statistic, 13, paired.pvalue, *paired.confidence_interval(0.9)]
    assert_allclose(row[["t", "df", "p_value", "low", "high"]], expected, rtol=1e-3)

    model = fit_mixed(table, "y ~ 1 + (1 | rater:kind)")
    between, within = 3 * y.mean(axis=2).var(ddof=1), y.var(axis=2, ddof=1).mean()
    weights = np.array([[1 / 3, -1 / 3], [0, 1]])
    expected = weights @ np.diag([2 * between**2 / 27, 2 * within**2 / 56]) @ weights.T
    assert_allclose(model.variances_covariance, expected, rtol=1e-3)


@pytest.mark.parametrize("reml", [True, False])
def test_without_random_terms_it_is_ordinary_regression(reml):
    table = simulated(1)
    model, expected = (
        fit_mixed(table, "y ~ x + w + item", reml=reml),
        smf.ols("y ~ x + w + item", table).fit(),
    )
    assert_allclose(model.fixed[["std_error", "p_value"]].T, [expected.bse, expected.pvalues])
    assert_allclose([model.r2_marginal, model.r2_adjusted], [expected.rsquared, expected.rsquared_adj])
    assert_allclose(model.vif, [variance_inflation_factor(expected.model.exog, k) for k in (1, 2, 3)])


def test_whole_terms_do_not_depend_on_the_contrasts():
    table, formula = simulated(2), "y ~ kind * group * x + (1 | rater)"
    usual, summed = (fit_mixed(table, formula, contrasts=contrasts) for contrasts in ("treatment", "sum"))
    assert_allclose(usual.anova(), summed.anova(), rtol=1e-5)
    assert usual.anova().f["x"] == pytest.approx(summed.fixed.t["x"] ** 2)


def test_marginal_means_average_predictions():
    table = simulated(2)
    model = fit_mixed(table, "y ~ kind * group * x + I(w^2) + (1 | rater)")
    grid = pd.MultiIndex.from_product([["lay", "pro"], list("abc")], names=["group", "kind"]).to_frame()

    def predicted(x):
        return model.predict(grid.assign(x=x, w=table.w.mean()), random=False).reshape(2, 3)

    assert_allclose(model.marginal_means("kind").estimate, predicted(table.x.mean()).mean(axis=0))
    assert_allclose(model.marginal_means("kind", by="group", at={"x": 2}).estimate, predicted(2).ravel())
    slopes = predicted(1) - predicted(0)
    pairs = model.pairwise("kind", by="group", slope="x", adjust="bonferroni")
    assert pairs.estimate["pro", "a - c"] == pytest.approx(slopes[1, 0] - slopes[1, 2])
    assert_allclose(pairs.p_value, np.minimum(6 * scipy.stats.t.sf(pairs.t.abs(), pairs.df), 1))
    with pytest.raises(InputError, match="Did you mean 'kind'"):
        model.marginal_means("kinds")
    with pytest.raises(InputError, match="1 mean"):
        model.pairwise("x")


def test_own_slopes_equal_hendersons_equations():
    table = mixed_errors.simulate(5, 12, 40)
    model = fit_mixed(table, "y ~ real + (real | rater) + (1 | item)")
    x, residual = np.column_stack([np.ones(len(table)), table.real]), model.variances["Residual"]
    both = np.hstack([x, reference.random_matrix(table.rater.to_numpy(), x), pd.get_dummies(table["item"])])
    prior = np.kron(np.eye(12), np.linalg.inv(covariance_of(model, "rater")))
    prior = scipy.linalg.block_diag(np.zeros((2, 2)), prior, np.eye(40) / model.variances["item"])
    covariance = np.linalg.inv(both.T @ both / residual + prior)
    weights = np.hstack([np.tile(np.eye(2), (12, 1)), np.eye(24), np.zeros((24, 40))])
    own = model.slopes("rater")
    assert own.index[3] == (1, "real")
    assert_allclose(own.estimate, weights @ covariance @ both.T @ table.y / residual, rtol=1e-6)
    assert_allclose(own.std_error**2, (weights @ covariance @ weights.T).diagonal(), rtol=1e-6)


def test_slopes_keep_false_positives_near_five_percent():
    blind, aware = (mixed_errors.rates(model, 100) for model in ("intercepts", "slopes"))
    assert blind["null"] > 0.12
    assert aware[["null", "picture_null"]].mean() < 0.09
    assert aware["real"] > 0.8


def test_a_slope_can_be_tested_by_the_likelihood_ratio():
    table = mixed_errors.simulate(2)
    models = [
        fit_mixed(table, f"y ~ real + {term}")
        for term in ("(1 | rater)", "(real || rater)", "(real | rater)")
    ]
    assert [likelihood_ratio_test(models[0], larger).df for larger in models[1:]] == [1, 2]
    assert likelihood_ratio_test(*models[:2]).pvalue < 0.001
    with pytest.raises(InputError, match="Neither model extends"):
        likelihood_ratio_test(models[1], fit_mixed(table, "y ~ real + (null | rater)"))


def test_each_way_to_the_curvature_gives_the_same_degrees_of_freedom(monkeypatch):
    table, formula = mixed_large.simulate(300, 200, 12), "y ~ x + (1 | rater) + (1 | item)"
    probed = fit_mixed(table, formula).fixed.df
    monkeypatch.setattr(information, "_FEW_LEVELS", 1000)
    exact = fit_mixed(table, formula).fixed.df
    monkeypatch.setattr(likelihood._Profile, "exact_curvatures", lambda *_: None)
    assert_allclose(fit_mixed(table, formula).fixed.df, exact, rtol=3e-4)
    assert_allclose(probed, exact, rtol=5e-3)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ x + (1 | rater) + (1 | item)", "gaussian"),
        ("y ~ x + (x || rater) + (1 | item) + (1 | style) + (1 | rater:style)", "gaussian"),
        ("answer ~ x + (1 | rater) + (1 | item)", "probit"),
    ],
)
def test_an_iterative_fit_is_repeatable_and_within_its_stated_error(formula, family, monkeypatch):
    table = mixed_large.simulate(300, 350, 15).eval("style = item % 4\nanswer = y > 0")
    exact = fit_mixed(table, formula, family=family)
    monkeypatch.setattr(iterative, "FAST_DENSE", 100)
    model, again = (fit_mixed(table, formula, family=family) for _ in range(2))
    assert exact.approximation is None
    assert "fitted iteratively" in model.summary()
    assert model.variances.equals(again.variances)
    assert ((model.variances - exact.variances).abs() <= 4 * model.approximation.variances + 1e-5).all()
    assert abs(model.log_likelihood - exact.log_likelihood) < 4 * model.approximation.log_likelihood
    assert_allclose(model.variances[["rater", "item"]], exact.variances[["rater", "item"]], rtol=5e-3)
    assert_allclose(model.fixed[["std_error", "df"]], exact.fixed[["std_error", "df"]], rtol=0.02)
    assert_allclose(model.slopes("rater").std_error, exact.slopes("rater").std_error, rtol=0.05)
