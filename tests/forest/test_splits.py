"""The trees are those of the definition, and of scikit-learn."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

from mscfast.common.seeds import seed_key
from mscfast.forest import CodedTable, RandomForestRegressor
from mscfast.reference import forest as reference
from tests.forest.tables import mixed_kinds, simulated

CASES = {
    "full depth": ({"max_features": 3}, None),
    "one column a split": ({"max_features": 1, "min_samples_leaf": 2}, None),
    "limits": ({"max_features": 7, "min_samples_leaf": 9, "min_samples_split": 30, "max_depth": 3}, None),
    "weighted draws": ({"max_features": 2}, True),
    "weighted errors": ({"max_features": 2}, False),
}


def single_tree(**parameters):
    return RandomForestRegressor(1, bootstrap=False, random_state=0, **parameters)


@cache
def defined(case, whole_responses):
    rules, bootstrap = CASES[case]
    X, y = mixed_kinds(300)
    y = np.round(y) if whole_responses else y
    weights = None if bootstrap is None else np.random.default_rng(1).integers(5, size=len(y)) / 4
    draws = 0 if bootstrap is False else len(y)
    trees = reference.grow_forest(
        X, y, key=seed_key(5), n_estimators=2, draws=draws, sample_weight=weights, **rules
    )
    return X, y, weights, reference.predict(trees, mixed_kinds(500, seed=1)[0])


@pytest.mark.parametrize("whole_responses", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_trees_are_the_reference_trees_even_with_tied_gains(isa, case, whole_responses):
    rules, bootstrap = CASES[case]
    X, y, weights, expected = defined(case, whole_responses)
    model = RandomForestRegressor(2, bootstrap=bootstrap is not False, random_state=5, **rules)
    assert_allclose(model.fit(X, y, weights).predict(mixed_kinds(500, seed=1)[0]), expected, atol=1e-12)


@given(
    rows=st.integers(1, 70),
    columns=st.integers(1, 5),
    levels=st.sampled_from([1, 2, 5, 1000]),
    leaf=st.integers(1, 4),
    dtype=st.sampled_from([np.int16, np.float32, ">f8", object]),
    order=st.sampled_from("CF"),
    seed=st.integers(0, 99),
)
def test_any_small_table_gives_the_reference_trees(rows, columns, levels, leaf, dtype, order, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(2 * rows, columns)).astype(dtype, order=order)[::-2]
    y = rng.normal(size=2 * rows)[::2]
    X.flags.writeable = y.flags.writeable = False
    rules = {"max_features": 1 + seed % columns, "min_samples_leaf": leaf}
    trees = reference.grow_forest(X, y, key=seed_key(seed), n_estimators=2, draws=rows, **rules)
    model = RandomForestRegressor(2, random_state=seed, **rules).fit(X, y)
    assert_allclose(model.predict(X), reference.predict(trees, X), atol=1e-12)


@pytest.mark.parametrize("levels", [7, 101, None])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "rules", [{"min_samples_leaf": 20}, {"min_samples_leaf": 0.01, "min_samples_split": 0.1, "max_depth": 5}]
)
def test_one_tree_without_randomness_is_scikit_learns(levels, weighted, rules):
    X, y = simulated(2500, 6, levels)
    rng = np.random.default_rng(2)
    y = y + rng.normal(size=len(y))
    weights = rng.exponential(size=len(y)) * (rng.random(len(y)) > 0.1) if weighted else None
    new = simulated(3000, 6, levels, seed=1)[0] + rng.integers(2, size=(3000, 6)) / 2  # some on thresholds
    ours = single_tree(**rules).fit(X, y, weights)
    theirs = DecisionTreeRegressor(random_state=0, **rules).fit(X, y, weights)
    assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-10)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_a_long_column_is_ranked_in_several_rounds(isa):
    X, y = simulated(30_000, 2, None)
    ours = single_tree(min_samples_leaf=15).fit(X, y)
    assert_allclose(
        ours.predict(X), DecisionTreeRegressor(min_samples_leaf=15).fit(X, y).predict(X), atol=1e-10
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda y: y + 2.0**40,
        lambda y: y * 2.0**-600,
        lambda y: y * 2.0**300,
        lambda y: np.where(np.arange(len(y)) == 7, 1e18, y),
    ],
    ids=["offset", "tiny", "huge", "outlier"],
)
def test_extreme_responses_keep_their_best_splits(change):
    X, y = mixed_kinds(150)
    y = change(np.round(y * 1000))
    rules = {"max_features": 7, "min_samples_leaf": 1}
    trees = reference.grow_forest(X, y, key=seed_key(0), n_estimators=1, draws=0, max_depth=6, **rules)
    assert_allclose(single_tree(max_depth=6).fit(X, y).predict(X), reference.predict(trees, X), rtol=1e-13)


def test_rows_of_tiny_weight_are_split_well_once_they_are_alone():
    X = np.arange(200.0)[:, None]
    y = np.r_[np.full(100, 50.0), np.random.default_rng(0).normal(size=100)]
    weights = np.r_[np.ones(100), np.random.default_rng(1).uniform(1, 9, 100) * 1e-11]
    alone = DecisionTreeRegressor(max_depth=3).fit(X[100:], y[100:], weights[100:])
    assert_allclose(single_tree(max_depth=4).fit(X, y, weights).predict(X[100:]), alone.predict(X[100:]))


def test_a_tree_as_deep_as_its_rows_fits_them_all():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    assert_array_equal(single_tree().fit(X, y).predict(X), y)


def test_neighbouring_and_extreme_floats_are_told_apart():
    most = np.finfo(np.float32).max
    x = np.array([-most, -1e-45, 0, 1e-45, 1, np.nextafter(np.float32(1), 2), most], np.float32)[:, None]
    assert_array_equal(single_tree().fit(x, np.arange(7)).predict(x), np.arange(7))


@pytest.mark.parametrize("count", [1, 40, 700])
def test_a_fit_on_coded_rows_is_a_fit_on_their_copy(isa, count):
    X, y = mixed_kinds(3000)
    rng = np.random.default_rng(3)
    rows, weights = rng.integers(len(y), size=count), rng.random(len(y))
    hidden = np.where(np.isin(np.arange(len(y)), rows), y, np.nan)
    model = RandomForestRegressor(5, max_features=3, random_state=1)
    table = CodedTable(X)
    coded = model.fit_coded(table, hidden, rows, weights).trees_.nodes
    assert_array_equal(model.predict_coded(table, rows), model.predict(X[rows]))
    assert_array_equal(coded, model.fit(X[rows], y[rows], weights[rows]).trees_.nodes)
