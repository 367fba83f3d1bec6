"""The forest behaves as a scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from mscfast import InputError
from mscfast.common.seeds import seed_key
from mscfast.forest import CodedTable, RandomForestRegressor
from mscfast.forest.settings import resolve
from mscfast.reference import forest as reference
from mscfast.reference.streams import Stream
from tests.forest.tables import mixed_kinds, simulated

X, Y = mixed_kinds(200)
FRAME = pd.DataFrame(X, columns=list("abcdefg"))


def forest(trees=10, **parameters):
    return RandomForestRegressor(trees, **{"random_state": 0, **parameters})


@parametrize_with_checks(
    [forest()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "scikit-learn's own forest fails it too"
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_column_names_are_kept_and_checked():
    check_dataframe_column_names_consistency("RandomForestRegressor", forest())
    model = forest(30, oob_score=True).fit(FRAME, Y)
    assert list(model.feature_names_in_) == list("abcdefg")
    with pytest.raises(InputError, match="in order"):
        model.predict_coded(CodedTable(FRAME.iloc[:, ::-1]))
    model.set_params(oob_score=False).fit(X, Y)
    assert not {"feature_names_in_", "oob_score_"} & vars(model).keys()


def test_it_works_in_pipelines_and_searches():
    from skopt import BayesSearchCV
    from skopt.learning import GaussianProcessRegressor

    pipeline = make_pipeline(StandardScaler(), forest())
    grid = GridSearchCV(pipeline, {"randomforestregressor__min_samples_leaf": [3, 100]}, cv=2).fit(FRAME, Y)
    assert grid.best_params_ == {"randomforestregressor__min_samples_leaf": 3}
    space = {"min_samples_leaf": (1, 20), "max_features": (1, 7)}
    surrogate = {"base_estimator": GaussianProcessRegressor()}  # the default fails on scikit-learn 1.10
    search = BayesSearchCV(forest(), space, optimizer_kwargs=surrogate, n_iter=3, cv=2, random_state=0)
    assert search.fit(FRAME, Y).score(FRAME, Y) > 0.2


def test_the_seed_alone_decides_the_forest(isa):
    big, y = simulated(1500, 5)
    one, *others = (forest(30, oob_score=True, n_jobs=jobs).fit(big, y) for jobs in (None, 3, -1))
    for other in others:
        assert_array_equal(one.trees_.nodes, other.trees_.nodes)
        assert_array_equal(one.oob_prediction_, other.oob_prediction_)
        assert_array_equal(one.feature_importances_, other.feature_importances_)
    assert not np.array_equal(forest().fit(X, Y).predict(X), forest(random_state=1).fit(X, Y).predict(X))


def test_out_of_bag_predictions_come_from_the_trees_that_did_not_draw_the_row():
    trees = reference.grow_forest(X, Y, key=seed_key(0), n_estimators=3, draws=150, max_features=2)
    drawn = [reference.bootstrap_counts(Stream(seed_key(0), t), len(Y), 150, None) > 0 for t in range(3)]
    expected = np.ma.array([reference.predict([tree], X) for tree in trees], mask=drawn).mean(axis=0)
    known = ~expected.mask
    for option, metric in ((True, r2_score), (mean_absolute_error, mean_absolute_error)):
        with pytest.warns(UserWarning, match="drawn by every tree"):
            model = forest(3, max_features=2, max_samples=0.75, oob_score=option).fit(X, Y)
        assert_allclose(model.oob_prediction_, expected.filled(np.nan), atol=1e-12)
        assert model.oob_score_ == pytest.approx(metric(Y[known], expected.data[known]))


@pytest.mark.parametrize("bootstrap", [True, False])
def test_a_row_of_weight_zero_is_in_no_tree(bootstrap):
    weights = np.arange(len(Y)) % 2
    spoilt = np.where(weights, Y, 1e6)
    assert forest(bootstrap=bootstrap).fit(X, spoilt, weights).predict(X).max() <= Y.max()


@pytest.mark.parametrize("max_features", [None, "sqrt", "log2", 0.01, 0.5, 1.0, 1, 7])
def test_max_features_means_what_it_does_in_scikit_learn(max_features):
    theirs = ensemble.RandomForestRegressor(1, max_features=max_features).fit(X[:9], Y[:9]).estimators_[0]
    assert resolve(forest(max_features=max_features), 9, 7, None).max_features == theirs.max_features_


def test_both_criteria_and_idle_split_limits_give_the_same_forest():
    other = forest(criterion="friedman_mse", min_samples_leaf=4, min_samples_split=8)
    assert_array_equal(forest(min_samples_leaf=4).fit(X, Y).predict(X), other.fit(X, Y).predict(X))


def test_tied_columns_share_their_importance():
    model = forest(50).fit(np.column_stack([X[:, 6], -X[:, 6], X[:, 6]]), Y)
    assert_allclose(model.feature_importances_, 1 / 3, atol=0.08)


def test_codes_are_ranks_among_distinct_values():
    values = np.float32(np.c_[X - 0.5, np.resize([0.0, -0.0, -1e-45, 3e38], len(X))])
    table = CodedTable(values)
    for j, column in enumerate(values.T):
        levels, codes = np.unique(column, return_inverse=True)
        assert_array_equal(table.codes[:, j], codes)
        assert_array_equal(table.levels[table.level_starts[j] : table.level_starts[j + 1]], levels)
    values[:] = 0
    assert table.values.any()


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e39, pd.NA])
def test_a_value_that_is_not_finite_is_refused_by_column(bad):
    frame = FRAME.astype({"e": "Float64"})
    frame.loc[12, "e"] = bad
    model = forest(1).fit(FRAME, Y)
    for call in (model.predict, CodedTable, lambda X: model.fit(X, Y)):
        with pytest.raises(InputError, match="column 'e', first in row 12"):
            call(frame)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_estimators": 0},
        {"criterion": "poisson"},
        {"max_depth": 0},
        {"min_samples_split": 1},
        {"min_samples_leaf": 2.0},
        {"max_features": "auto"},
        {"bootstrap": "no"},
        {"n_jobs": 0},
        {"max_samples": 10**12},
        {"max_samples": 0.5, "bootstrap": False},
        {"oob_score": True, "bootstrap": False},
    ],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        RandomForestRegressor(**parameters).fit(X, Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit(FRAME.assign(c="high"), Y), "column 'c'"),
        (lambda m: m.fit(X[:0], Y[:0]), "0 sample"),
        (lambda m: m.fit(X, X), "one response"),
        (lambda m: m.fit(X, np.where(np.arange(200) == 4, np.nan, Y)), "y has NaN.*row 4"),
        (lambda m: m.fit(X, Y, -np.ones(200)), "sample_weight"),
        (lambda m: m.fit_coded(X, Y), "CodedTable"),
        (lambda m: m.fit_coded(CodedTable(X), Y[:5], range(5)), "5 values"),
        (lambda m: m.fit_coded(CodedTable(X), Y, [200]), "from 0 to 199"),
        (lambda m: m.fit_coded(CodedTable(X), Y, [-1]), "from 0 to 199"),
        (lambda m: m.fit_coded(CodedTable(X), Y, []), "no row"),
        (lambda m: m.fit(X, Y).predict_coded(CodedTable(X[:, :2])), "2 columns"),
    ],
)
def test_bad_data_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(forest(1))
