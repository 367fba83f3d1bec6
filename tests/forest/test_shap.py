"""SHAP values equal their definition."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble

from mscfast import InputError
from mscfast.common.seeds import seed_key
from mscfast.forest import RandomForestRegressor, shap_values
from mscfast.reference import forest as reference
from tests.forest.tables import mixed_kinds, simulated


@pytest.mark.parametrize(("columns", "weighted"), [(1, False), (2, True), (5, False), (7, True)])
def test_values_equal_brute_force_over_all_sets_of_columns(isa, columns, weighted):
    X, y = simulated(90, columns, levels=None, seed=columns)
    weights = np.random.default_rng(0).integers(1, 9, 50) / 4 if weighted else None
    rules = {"n_estimators": 2, "max_features": min(columns, 2)}
    model = RandomForestRegressor(**rules, bootstrap=not weighted, random_state=0).fit(
        X[:50], y[:50], weights
    )
    trees = reference.grow_forest(
        X[:50], y[:50], key=seed_key(0), draws=0 if weighted else 50, sample_weight=weights, **rules
    )
    base, values = reference.shap_values(trees, X)
    found = shap_values(model, X)
    assert found.base == pytest.approx(base, abs=1e-13)
    assert_allclose(found.values, values, rtol=0, atol=1e-13)


@pytest.mark.parametrize("columns", [17, 60])
def test_deep_trees_add_up_to_their_predictions_with_any_workers(columns):
    X, y = simulated(1500, columns)
    model = RandomForestRegressor(4, max_features=1, random_state=0).fit(X[:1400], y[:1400])
    found = shap_values(model, X[1300:], workers=1)
    assert_allclose(found.base + found.values.sum(axis=1), model.predict(X[1300:]), rtol=0, atol=1e-10)
    assert_array_equal(found.values, shap_values(model, X[1300:], workers=3).values)
    assert_array_equal(found.values[:1], shap_values(model, X[1300:1301]).values)


def test_a_chain_of_hundreds_of_splits_and_weights_far_apart():
    X = np.eye(300)
    y = np.arange(300.0)
    model = RandomForestRegressor(1, bootstrap=False).fit(X, y, np.geomspace(1e-30, 1, 300))
    found = shap_values(model, X[::10])
    assert_allclose(found.base + found.values.sum(axis=1), model.predict(X[::10]), rtol=0, atol=1e-7)


def test_an_unused_column_gets_nothing_and_names_are_kept():
    X, y = mixed_kinds(200)
    frame = pd.DataFrame(X, columns=list("abcdefg"))
    found = shap_values(RandomForestRegressor(5, random_state=0).fit(frame, y), frame)
    assert found.names == tuple("abcdefg")
    assert found.mean_absolute[0] == 0 < found.mean_absolute[1:].min()


def test_trees_without_a_split():
    found = shap_values(RandomForestRegressor(3).fit([[1], [2]], [7, 7]), [[0]])
    assert (found.base, found.values.tolist(), found.names) == (7, [[0]], ("x0",))


def test_refusals():
    X, y = simulated(30, 3)
    with pytest.raises(InputError, match="not a sklearn"):
        shap_values(ensemble.RandomForestRegressor(1).fit(X, y), X)
    with pytest.raises(InputError, match="3 features"):
        shap_values(RandomForestRegressor(1).fit(X, y), X[:, :2])
