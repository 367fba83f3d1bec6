"""Importance and partial dependence equal brute force."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats.mstats import mquantiles
from sklearn import inspection
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mscfast import InputError
from mscfast.common.seeds import seed_key
from mscfast.forest import RandomForestRegressor, partial_dependence, permutation_importance
from mscfast.reference import forest as reference
from tests.forest.tables import mixed_kinds, simulated

GROUPS = {"pair": [3, 6], "overlapping": [6, 2, 5], "one": [1], "all": list(range(7))}


@pytest.fixture(scope="module")
def fitted():
    X, y = mixed_kinds(1600)
    return RandomForestRegressor(6, max_features=3, random_state=0).fit(X[:500], y[:500]), X[500:], y[500:]


@pytest.fixture(scope="module")
def named():
    X, y = mixed_kinds(60)
    frame = pd.DataFrame(X, columns=list("abcdefg"))
    return RandomForestRegressor(3, random_state=0).fit(frame, y), frame, y


@pytest.mark.parametrize(("scoring", "groups"), [("r2", None), ("mae", GROUPS)])
def test_importance_is_that_of_predicting_every_shuffle(isa, fitted, scoring, groups):
    model, X, y = fitted
    options = {"n_repeats": 67, "groups": groups, "scoring": scoring, "rng": 1}
    ours = permutation_importance(model, X, y, **options)
    brute = permutation_importance(make_pipeline(model), X, y, **options)
    assert_allclose(ours.importances, brute.importances, atol=1e-12)
    score = model.score(X, y) if scoring == "r2" else mean_absolute_error(y, model.predict(X))
    assert ours.baseline == pytest.approx(score)


def test_many_columns_and_many_trees_are_taken_in_parts(isa):
    X, y = simulated(60, 70, None)
    model = RandomForestRegressor(135, max_features=2, random_state=0).fit(X[:40], y[:40])
    ours, brute = (permutation_importance(m, X, y, n_repeats=2, rng=0) for m in (model, make_pipeline(model)))
    assert_allclose(ours.importances, brute.importances, atol=1e-12)


def test_importance_agrees_with_scikit_learns_and_is_zero_for_an_unused_column(fitted):
    ours = permutation_importance(*fitted, rng=0)
    theirs = inspection.permutation_importance(*fitted, n_repeats=16, random_state=0)
    assert np.all(np.abs(ours.importances_mean - theirs.importances_mean) <= 1.2 * ours.importances_std)
    assert not ours.importances[0].any()
    assert_array_equal(np.sort(ours.shuffles, axis=1), np.tile(np.arange(1100), (64, 1)))


@given(rows=st.integers(2, 70), repeats=st.integers(1, 3), points=st.integers(1, 6), seed=st.integers(0, 99))
def test_any_small_table_gives_the_reference_answers(rows, repeats, points, seed):
    X, y = mixed_kinds(rows, seed)
    X = np.asfortranarray(X)[:, ::-1]
    X.flags.writeable = False
    model = RandomForestRegressor(2, max_features=2, random_state=seed).fit(X, y)
    trees = reference.grow_forest(X, y, key=seed_key(seed), n_estimators=2, draws=rows, max_features=2)
    scoring = ("r2", "mae")[seed % 2]
    ours = permutation_importance(model, X, y, n_repeats=repeats, groups=GROUPS, scoring=scoring, rng=seed)
    defined = reference.permutation_importance(trees, X, y, list(GROUPS.values()), ours.shuffles, scoring)
    assert_allclose(ours.importances, defined, atol=1e-10)
    grid = np.random.default_rng(seed).integers(-1, 6, size=points) / 4  # unsorted, repeated, out of range
    curves = partial_dependence(model, X, seed % 7, grid=grid)
    assert_allclose(curves.individual, reference.individual_curves(trees, X, seed % 7, grid), atol=1e-12)


@pytest.mark.parametrize("feature", [0, 2, 3, 6])
def test_partial_dependence_is_scikit_learns_brute_method(isa, fitted, feature):
    model, X, _ = fitted
    ours = partial_dependence(model, X, feature)
    grid = np.unique(X[:, feature])
    if len(grid) >= 100:  # scikit-learn's default up to 1.9
        grid = np.linspace(*mquantiles(X[:, feature], [0.05, 0.95]), 100)
    assert_allclose(ours.grid, grid)
    theirs = inspection.partial_dependence(
        model, X, [feature], custom_values={feature: grid}, method="brute", kind="both"
    )
    assert_allclose(ours.average, theirs["average"][0], atol=1e-12)
    assert_allclose(ours.individual, theirs["individual"][0], atol=1e-12)


def test_a_column_that_is_nearly_constant_gets_a_grid_over_its_range():
    X = np.r_[np.zeros(3000), np.arange(1, 111)][:, None]
    assert_allclose(
        partial_dependence(LinearRegression().fit(X, X[:, 0]), X, 0).grid, np.linspace(0, 110, 100)
    )


def test_results_do_not_depend_on_workers(fitted):
    model, X, y = fitted
    one, three = (permutation_importance(model, X, y, rng=3, workers=count) for count in (1, 3))
    assert_array_equal(one.importances, three.importances)
    one, three = (partial_dependence(model, X, 6, workers=count) for count in (1, 3))
    assert_array_equal(one.individual, three.individual)


def test_columns_go_by_name(named):
    model, frame, y = named
    every = permutation_importance(model, frame, y, rng=0)
    assert every.names == tuple("abcdefg")
    assert_array_equal(
        permutation_importance(model, frame, y, groups={"last": "g"}, rng=0).importances[0],
        every.importances[6],
    )
    assert_array_equal(
        partial_dependence(model, frame, "d").average, partial_dependence(model, frame, 3).average
    )


def test_another_model_keeps_its_text_columns_and_gets_fractions_in_whole_ones():
    frame = pd.DataFrame(
        {"style": pd.Categorical(list("abab") * 5), "size": np.arange(20)}, index=range(40, 20, -1)
    )
    y = 3 * frame["size"] + (frame["style"] == "a")
    encoder = make_column_transformer((OneHotEncoder(drop="first"), ["style"]), remainder="passthrough")
    model = make_pipeline(encoder, LinearRegression()).fit(frame, y)
    assert_allclose(partial_dependence(model, frame, "size", grid=[0.5, 2]).average, [2, 6.5])
    style, size = permutation_importance(model, frame, y, n_repeats=3, rng=0).importances_mean
    assert 0 < style < size
    X = np.arange(9)[:, None]
    assert_allclose(partial_dependence(LinearRegression().fit(X, X[:, 0]), X, 0, grid=[0.5]).average, [0.5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, X, y: permutation_importance(m, X, y[:-1]), "59 values"),
        (lambda m, X, y: permutation_importance(m, X, y * 0), "R² is undefined"),
        (lambda m, X, y: permutation_importance(m, X, y, n_repeats=0), "n_repeats"),
        (lambda m, X, y: permutation_importance(m, X, y, scoring="mse"), "scoring"),
        (lambda m, X, y: permutation_importance(m, X, y, groups=[[0, 1]]), "groups must map"),
        (lambda m, X, y: permutation_importance(m, X, y, groups={"g": []}), "no columns"),
        (lambda m, X, y: permutation_importance(m, X, y, groups={"g": [7]}), "from 0 to 6"),
        (lambda m, X, y: permutation_importance(m, X.iloc[:, ::-1], y), "same order"),
        (lambda m, X, y: partial_dependence(m, X, "z"), "no column 'z'"),
        (lambda m, X, y: partial_dependence(m, X.iloc[:, :3], "a"), "now missing"),
        (lambda m, X, y: partial_dependence(m, X, "a", grid=[]), "at least one"),
        (lambda m, X, y: partial_dependence(m, X, "a", grid=[np.nan]), "NaN"),
    ],
)
def test_bad_arguments_are_named(named, call, message):
    with pytest.raises(InputError, match=message):
        call(*named)
