import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score

from benchmarks.simulations.mixed_forest import simulate
from mscfast import InputError
from mscfast.forest import RandomForestRegressor
from mscfast.mixed import MixedForestRegressor


def test_it_recovers_the_variances_and_beats_the_plain_forest_for_known_raters():
    x, y, groups, effects = simulate(np.random.default_rng(0))
    train = np.arange(len(y)) % 5 > 0
    model = MixedForestRegressor(40, random_state=0).fit(x[train], y[train], groups[train])
    plain = RandomForestRegressor(40, min_samples_leaf=5, random_state=0).fit(x[train], y[train])
    for term, planted in effects.items():
        assert model.variances_[term] == pytest.approx(planted.var(ddof=1), rel=0.15)
        assert np.corrcoef(model.random_effects_[term].sort_index(), planted)[0, 1] > 0.95
    assert 1 < model.variances_["Residual"] < 1.25
    assert model.n_iter_ < model.max_iter
    assert (
        r2_score(y[~train], model.predict(x[~train], groups[~train]))
        > plain.score(x[~train], y[~train]) + 0.2
    )


def test_an_items_own_property_stays_in_the_forest():
    rng = np.random.default_rng(0)
    item = np.arange(1200) % 60
    x = rng.normal(size=(60, 1))[item]
    y = 3 * x[:, 0] + rng.normal(size=60)[item] + rng.normal(size=1200)
    model = MixedForestRegressor(30, random_state=0).fit(x, y, {"item": item})
    assert 0.5 < model.variances_["item"] < 1.5
    assert r2_score(3 * x[:, 0], model.predict(x)) > 0.95


def test_unseen_levels_get_no_effect_and_names_do_not_matter(ratings):
    x, groups = ratings[["x"]], ratings[["rater", "style"]]
    settings = MixedForestRegressor(30, random=["rater", "rater:style"], random_state=0)
    model = pickle.loads(pickle.dumps(clone(settings).fit(x, ratings.y, groups)))
    assert_array_equal(model.predict(x, groups.assign(rater=-1)), model.forest_.predict(x))
    of_raters = model.random_effects_["rater"][ratings.rater]
    assert_allclose(model.random_part(groups.assign(style="pop")), of_raters)
    renamed = groups.assign(rater=(99 - groups.rater).astype(str))
    other = clone(settings).set_params(n_jobs=2).fit(x, ratings.y, renamed)
    assert_array_equal(other.predict(x, renamed), model.predict(x, groups))


def test_labels_can_be_columns_of_x(ratings):
    table, model = (
        ratings[["rater", "x", "item"]],
        MixedForestRegressor(30, random=["rater", "item"], random_state=0),
    )
    apart = clone(model).fit(table[["x"]], ratings.y, table)
    assert_array_equal(model.fit(table, ratings.y).predict(table), apart.predict(table[["x"]], table))
    assert_array_equal(model.predict(table[["x"]]), apart.predict(table[["x"]]))
    assert cross_val_score(model, table, ratings.y, cv=3).mean() > 0.2


@pytest.mark.filterwarnings("ignore:.*drawn by every tree", "ignore:R.2 score is not well-defined")
@pytest.mark.parametrize("n", [3, 8, 50])
@pytest.mark.parametrize("dtype", [np.float32, np.int8, bool])
def test_tiny_collinear_tables_and_exact_responses(n, dtype):
    x = np.tile((np.arange(n) % 2).astype(dtype), (3, 1)).T[::-1]
    x.flags.writeable = False
    for y in (x[:, 0], np.arange(n)):
        model = MixedForestRegressor(2, min_samples_leaf=1, random_state=0).fit(
            x, y, {"g": np.arange(n) // 2}
        )
        assert np.isfinite(model.predict(x, {"g": np.arange(n) // 2})).all()
        assert (model.variances_ >= 0).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": None}, "pass groups to fit"),
        ({"groups": [1, 1, 2, 2]}, "DataFrame or a mapping"),
        ({"groups": {"rater": [1, 1, 2]}}, "groups has 3 rows, but X has 4"),
        ({"groups": {"rater": [1, 1, None, 2]}}, "rater has no label in row 2"),
        ({"groups": pd.DataFrame(index=range(4))}, "no random term"),
        ({"y": [1, np.nan, 2, 3]}, "y has NaN"),
        ({"y": [1, 1, 1, 1]}, "y is constant"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        MixedForestRegressor().fit(
            **{"X": np.eye(4), "y": [1, 2, 3, 5], "groups": {"rater": [1, 1, 2, 2]}, **changes}
        )
