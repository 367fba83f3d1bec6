import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mscfast import InputError
from mscfast.mixed import fit_mixed, likelihood_ratio_test
from mscfast.reference import mixed as reference

TERMS = ["rater", "item", "rater:style"]


def codes(table, terms):
    return [table.groupby(term.split(":"), sort=False).ngroup().to_numpy() for term in terms]


@pytest.mark.parametrize("reml", [True, False])
def test_fit_equals_the_reference(ratings, reml):
    model = fit_mixed(ratings, response="y", fixed=["x", "style"], random=TERMS, reml=reml)
    x = np.column_stack(
        [np.ones(120), ratings.x, ratings["style"] == "baroque", ratings["style"] == "cubist"]
    )
    expected = reference.fit_mixed(ratings.y.to_numpy(), x, codes(ratings, TERMS), reml)
    assert list(model.fixed.index) == ["(Intercept)", "x", "stylebaroque", "stylecubist"]
    assert model.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-7)
    assert_allclose(model.variances, expected.variances, rtol=1e-4)
    assert_allclose(model.fixed.estimate, expected.estimates, atol=1e-5)
    assert_allclose(model.fixed.std_error, expected.std_errors, rtol=1e-4)
    for term, effects in zip(TERMS, expected.effects, strict=True):
        assert_allclose(model.random_effects[term], effects, atol=1e-4)

    of_fixed, of_random = np.var(x @ expected.estimates, ddof=1), expected.variances[:-1].sum()
    total = of_fixed + expected.variances.sum()
    assert_allclose(
        [model.r2_marginal, model.r2_conditional, model.icc_unadjusted, model.icc_adjusted],
        [of_fixed / total, (of_fixed + of_random) / total, of_random / total, of_random / (total - of_fixed)],
        rtol=1e-4,
    )


@given(
    seed=st.integers(0, 10**6),
    levels=st.lists(st.integers(2, 60), min_size=1, max_size=4),
    dtype=st.sampled_from([np.float64, np.float32, np.int16]),
    reml=st.booleans(),
)
def test_any_design_ends_at_a_maximum(seed, levels, dtype, reml):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({f"g{k}": rng.integers(count, size=90) for k, count in enumerate(levels)})
    signal = sum(rng.normal(size=60)[table[name]] * rng.choice([0, 0.3, 3]) for name in table)
    terms = list(table)
    table = table.assign(y=(10 * (signal + rng.normal(size=90))).astype(dtype))[::-1]
    model = fit_mixed(table, response="y", random=terms, reml=reml)
    ratios = model.variances.to_numpy()[:-1] / model.variances["Residual"]

    def likelihood(at):
        y = table.y.to_numpy(float)
        return reference.fit_at(at, y, np.ones((90, 1)), codes(table, terms), reml).log_likelihood

    assert model.converged
    assert model.log_likelihood == pytest.approx(likelihood(ratios), abs=1e-6)
    for nudge in np.vstack([np.eye(len(terms)), -np.eye(len(terms))]) * (ratios + 0.01) / 100:
        assert likelihood(np.maximum(ratios + nudge, 0)) <= model.log_likelihood + 1e-6


@pytest.mark.parametrize("spread", [0, 1, 1e4])
def test_a_large_nested_design_equals_the_analysis_of_variance(spread):
    rng = np.random.default_rng(0)
    y = 1e6 + rng.normal(size=(3000, 1, 1)) * 2 + rng.normal(size=(3000, 8, 1)) * (1 + spread)
    y = y + rng.normal(size=(3000, 8, 2)) + rng.normal(size=(3000, 1, 1)) * spread
    batch, cask, _ = np.indices(y.shape).reshape(3, -1)
    model = fit_mixed(
        {"y": y.ravel(), "batch": batch, "cask": cask}, response="y", random=["batch", "batch:cask"]
    )
    within, casks = y.var(axis=2, ddof=1).mean(), y.mean(axis=2).var(axis=1, ddof=1).mean()
    assert model.converged
    assert_allclose(
        model.variances, [y.mean(axis=(1, 2)).var(ddof=1) - casks / 8, casks - within / 2, within], rtol=1e-4
    )


def test_equal_group_means_give_a_singular_fit():
    model = fit_mixed({"g": list("aabbcc"), "y": [1, 3, 0, 4, 2, 2]}, response="y", random="g")
    assert model.variances.to_dict() == {"g": 0, "Residual": pytest.approx(2)}
    assert model.singular
    assert (model.random_effects["g"] == 0).all()
    assert "singular" in model.notes[0]
    assert "only 3 levels" in model.notes[1]


def test_no_residual_variance_is_reported():
    model = fit_mixed({"g": list("aabbcc"), "y": [1, 1, 4, 4, 2, 2]}, response="y", random="g")
    assert "did not converge" in model.summary()


def test_without_random_terms_it_is_least_squares(ratings):
    model, expected = (
        fit_mixed(ratings, response="y", fixed="x"),
        scipy.stats.linregress(ratings.x, ratings.y),
    )
    assert_allclose(model.fixed.loc["x"][:2], [expected.slope, expected.stderr])
    assert "groups: none" in model.summary()


def test_units_and_offsets_do_not_matter(ratings):
    options = {"response": "y", "fixed": ["x"], "random": TERMS}
    model = fit_mixed(ratings, **options)
    moved = fit_mixed(ratings.assign(x=ratings.x * 1e6 + 1e14, y=ratings.y * 1e-9 + 1e-3), **options)
    assert_allclose(moved.variances, model.variances * 1e-18, rtol=1e-5)
    assert moved.fixed.t["x"] == pytest.approx(model.fixed.t["x"], rel=1e-5)


def test_incomplete_rows_are_dropped_and_counted(ratings):
    gaps = ratings.astype({"rater": "Int64", "style": "category", "x": object}).assign(unused=np.nan)
    gaps.loc[0, "rater"], gaps.loc[1, "style"], gaps.loc[2, "x"], gaps.loc[3, "y"] = None, None, None, None
    model, expected = (
        fit_mixed(table, response="y", fixed=["x", "style"], random=TERMS) for table in (gaps, ratings[4:])
    )
    assert (model.n_obs, model.n_dropped) == (116, 4)
    assert model.log_likelihood == expected.log_likelihood
    pd.testing.assert_series_equal(model.residuals, expected.residuals)
    assert np.isnan(model.predict(gaps.astype({"x": float}))).tolist()[:4] == [False, True, True, False]


def test_a_category_sets_the_baseline(ratings):
    order = pd.CategoricalDtype(["cubist", "unused", "abstract", "baroque"])
    model = fit_mixed(ratings.astype({"style": order}), response="y", fixed="style", random="rater")
    assert list(model.fixed.index) == ["(Intercept)", "styleabstract", "stylebaroque"]


def test_predictions_use_the_effects_of_known_levels(ratings):
    model = pickle.loads(pickle.dumps(fit_mixed(ratings, response="y", fixed=["x", "style"], random=TERMS)))
    assert_allclose(model.predict(ratings[::-1]), model.fitted[::-1])
    assert_allclose(model.fitted + model.residuals, ratings.y)
    strangers = ratings.assign(rater=99)
    of_items = model.random_effects["item"][ratings.item].to_numpy()
    assert_allclose(model.predict(strangers), model.predict(ratings, random=False) + of_items)
    with pytest.raises(InputError, match="no level 'pop'"):
        model.predict(ratings.assign(style="pop"))


def test_summary_is_laid_out_as_lme4s(ratings):
    model = fit_mixed(ratings, response="y", fixed="x", random=TERMS)
    for line in [
        "Linear mixed model fit by REML",
        "Formula: y ~ 1 + x + (1 | rater) + (1 | item) + (1 | rater:style)",
        f"REML criterion at convergence: {-2 * model.log_likelihood:.1f}",
        "Number of obs: 120, groups: rater, 15; item, 12; rater:style, 45",
        "Std. Error",
    ]:
        assert line in model.summary()
        assert line in model._repr_html_()


def test_likelihood_ratio_refits_by_maximum_likelihood(ratings):
    smaller, larger = (fit_mixed(ratings, response="y", fixed="x", random=TERMS[:k]) for k in (2, 3))
    x = np.column_stack([np.ones(120), ratings.x])
    low, high = (
        reference.fit_mixed(ratings.y.to_numpy(), x, codes(ratings, TERMS[:k]), False) for k in (2, 3)
    )
    test = likelihood_ratio_test(larger, smaller)
    assert test.chi2 == pytest.approx(2 * (high.log_likelihood - low.log_likelihood), abs=1e-6)
    assert test.pvalue == pytest.approx(scipy.stats.chi2.sf(test.chi2, 1))
    assert test.to_frame().aic["larger"] == pytest.approx(12 - 2 * high.log_likelihood)
    assert "χ²(1)" in repr(test)
    with pytest.raises(InputError, match="same response and rows"):
        likelihood_ratio_test(smaller, fit_mixed(ratings[1:], response="y", fixed="x", random=TERMS))
    with pytest.raises(InputError, match="Neither model extends"):
        likelihood_ratio_test(smaller, fit_mixed(ratings, response="y", fixed="style", random=TERMS))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fixed": ["x", "item", "both"]}, "collinear: both follows from x, item"),
        ({"fixed": ["tenth", "x"]}, "tenth is constant"),
        ({"fixed": ["x", "x"]}, "x follows from x"),
        ({"fixed": ["typo"]}, "holds numbers, but also 'n/a'"),
        ({"fixed": ["endless"]}, "endless is infinite in row 0"),
        ({"fixed": ["nothing"]}, "nothing is empty"),
        ({"fixed": ["y"]}, "cannot also be"),
        ({"fixed": ["style"], "random": ["style"]}, "already tell all levels of style apart"),
        ({"random": ["rater:styel"]}, "Did you mean 'style'"),
        ({"random": ["rater:item"]}, "own level of rater:item"),
        ({"random": ["item", "item:style"]}, "group the rows alike"),
        ({"random": ["tenth"]}, "only one level"),
        ({"response": "style"}, "'style' must hold real numbers"),
        ({"response": "tenth"}, "tenth is constant"),
        ({"data": "ratings.csv"}, "must be a DataFrame"),
        ({"data": {"y": [], "rater": []}}, "No row has a value"),
    ],
)
def test_bad_input_is_named(ratings, changes, message):
    table = ratings.assign(
        both=ratings.x - 2 * ratings.item + 1,
        tenth=0.1,
        typo=["n/a", *map(str, range(119))],
        endless=np.inf,
        nothing=np.nan,
    )
    with pytest.raises(InputError, match=message):
        fit_mixed(**{"data": table, "response": "y", "random": ["rater"], **changes})
