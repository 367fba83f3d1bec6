"""Stored forests come back whole, and damaged ones never reach a kernel."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mscfast import InputError
from mscfast.forest import CodedTable, RandomForestRegressor, load_forest, pickles, save_forest, shap_values
from tests.forest.tables import simulated

X, Y = simulated(40, 3)
FRAME = pd.DataFrame(X, columns=["wärme", "b", "c"])
MODEL = RandomForestRegressor(20, max_depth=3, oob_score=True, random_state=np.int64(3)).fit(FRAME, Y)


@pytest.fixture
def path(tmp_path):
    save_forest(MODEL, tmp_path / "forest.npz")
    return tmp_path / "forest.npz"


def rewrite(path, change):
    with np.load(path) as archive:
        members = dict(archive)
    change(members)
    np.savez(path, **members)


def test_a_saved_forest_comes_back_whole(path):
    opened = load_forest(path)
    assert opened.get_params() == MODEL.get_params()
    assert opened.oob_score_ == MODEL.oob_score_
    for name in ("feature_names_in_", "oob_prediction_", "feature_importances_"):
        assert_array_equal(getattr(opened, name), getattr(MODEL, name))
    assert_array_equal(opened.predict(FRAME), MODEL.predict(FRAME))
    assert_array_equal(shap_values(opened, FRAME).values, shap_values(MODEL, FRAME).values)


def test_an_open_file_takes_a_forest_too(path):
    with path.open("wb") as file:
        save_forest(MODEL, file)
    assert_array_equal(load_forest(path).predict(FRAME), MODEL.predict(FRAME))


def test_only_a_forest_is_replaced(path):
    other = RandomForestRegressor(2, max_features=1.0, random_state=np.random.default_rng(0)).fit(X, Y)
    save_forest(other, path)
    assert_array_equal(load_forest(path).predict(X), other.predict(X))
    assert isinstance(load_forest(path).max_features, float)
    np.savez(path, ratings=Y)
    with pytest.raises(InputError, match="not a stored forest"):
        save_forest(other, path)
    with pytest.raises(InputError, match="not a stored forest"):
        load_forest(path)


@pytest.mark.parametrize(
    ("member", "field", "place", "value", "message"),
    [
        ("nodes", "to_left", 0, 2**32 - 1, "out of its tree"),
        ("nodes", "to_left", 0, 2, "no parent, or two"),
        ("nodes", "column", 0, 3, "column"),
        ("nodes", "column", -1, 0, "column"),
        ("nodes", "number", -1, -np.inf, "out of range"),
        ("nodes", "number", 0, np.nan, "out of range"),
        ("roots", ..., 1, 0, "overlap"),
        ("roots", ..., -1, 10**9, "overlap"),
        ("covers", ..., -1, 0, "weights"),
        ("covers", ..., 0, 1000, "weights"),
    ],
)
def test_wrong_nodes_are_refused(path, member, field, place, value, message):
    rewrite(path, lambda members: members[member][field].__setitem__(place, value))
    with pytest.raises(InputError, match=message):
        load_forest(path)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"covers": np.ones(3)}, "type or shape"),
        ({"roots": np.zeros(20)}, "type or shape"),
        ({"gains": np.zeros((20, 2))}, "column"),
        ({"nodes": np.array([{}], dtype=object)}, "damaged"),
        ({"mscfast_forest": np.array(json.dumps({"format_version": 2}))}, "format 2"),
        ({"mscfast_forest": np.array("[]")}, "damaged"),
    ],
)
def test_wrong_members_are_refused(path, changed, message):
    rewrite(path, lambda members: members.update(changed))
    with pytest.raises(InputError, match=message):
        load_forest(path)


def test_a_changed_byte_or_a_cut_is_refused_or_harmless(path):
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for place in rng.integers(len(whole), size=150):
        flipped = whole[:place] + bytes([whole[place] ^ rng.integers(1, 256)]) + whole[place + 1 :]
        path.write_bytes(flipped if place % 5 else whole[:place])
        try:
            opened = load_forest(path)
        except InputError:
            refused += 1
        else:
            assert_array_equal(opened.predict(FRAME), MODEL.predict(FRAME))
    assert refused > 120


def test_pickles_of_a_later_format_are_refused(monkeypatch):
    table = CodedTable(FRAME)
    model, copy = pickle.loads(pickle.dumps((MODEL, table)))
    assert_array_equal(model.predict_coded(copy), MODEL.predict(FRAME))
    with monkeypatch.context() as later:
        later.setattr(pickles, "FORMAT", pickles.FORMAT + 1)
        saved = [pickle.dumps(MODEL), pickle.dumps(table)]
    for data in saved:
        with pytest.raises(InputError, match="format"):
            pickle.loads(data)


def test_a_pickle_of_format_1_predicts_and_can_be_saved(monkeypatch, tmp_path):
    arrays = {name: getattr(MODEL.trees_, name) for name in ("nodes", "roots", "gains")}
    monkeypatch.setattr(pickles.Versioned, "__getstate__", lambda _: arrays | {"format": 1})
    save_forest(pickle.loads(pickle.dumps(MODEL)), tmp_path / "old.npz")
    opened = load_forest(tmp_path / "old.npz")
    assert_array_equal(opened.predict(FRAME), MODEL.predict(FRAME))
    with pytest.raises(InputError, match="fit the forest again"):
        shap_values(opened, FRAME)
