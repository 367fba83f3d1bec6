"""What is held out, that nothing held out reaches a model, and when there are p-values."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mscfast import InputError, mixed
from mscfast.forest import RandomForestRegressor
from mscfast.studies import simulate_ratings
from mscfast.studies.attributes.design import read_design
from mscfast.studies.attributes.nested import score_mixed, score_tuned
from mscfast.studies.attributes.splits import SPLITS, choose_scheme, known_raters_scheme


@given(st.sampled_from(list(SPLITS)), st.integers(8, 30), st.integers(8, 30), st.integers(0, 99))
def test_a_fifth_of_each_grouping_is_held_out(name, n_raters, n_items, seed):
    table = simulate_ratings(n_raters=n_raters, n_items=n_items, n_attributes=3, rng=seed)
    design = read_design(table, "creativity", None, {"rater": "rater", "item": "item"}, None, {})
    split = choose_scheme(design, name).draw(design, np.arange(len(table)), np.random.default_rng(seed))
    for column in [table[role] for role in SPLITS[name]] or [table.index.to_series()]:
        train, test = set(column.iloc[split.train]), set(column.iloc[split.test])
        assert not train & test
        assert train | test == set(column)
        assert len(test) == round(column.nunique() / 5)


def test_edits_of_one_scene_stay_together(explain):
    names = [
        form.format(scene) for scene in range(30) for form in ("{}.jpg", "{}_uglifier.jpg", "random_{}.jpg")
    ]
    table = pd.DataFrame(np.random.default_rng(0).random((90, 2)), columns=["mu", "a"]).assign(image=names)
    study = explain(table, response="mu", rater=None, item=None, factor=None)
    split = study.outer_split(0)
    assert not set(split.train // 3) & set(split.test // 3)
    assert study.models["plain"].generalises_to == "new scenes"


def test_no_test_row_rater_or_item_reaches_tuning_or_fitting(small, explain, monkeypatch):
    calls = []
    fit, predict = RandomForestRegressor.fit_coded, RandomForestRegressor.predict_coded
    monkeypatch.setattr(
        RandomForestRegressor, "fit_coded", lambda m, t, y, rows: calls.append(rows) or fit(m, t, y, rows)
    )
    monkeypatch.setattr(
        RandomForestRegressor, "predict_coded", lambda m, t, rows: calls.append(rows) or predict(m, t, rows)
    )
    test = explain(small, outer_splits=1, plain_only=True).outer_split(0).test
    tuning, later = calls[:12], calls[12:]  # 3 settings × 2 inner splits, each fitted and scored
    assert len(later) == 7  # the refit and 2 shuffles, each scored, and the refit for partial dependence
    for role in ("rater", "item"):
        levels = small[role].to_numpy()
        assert not set(levels[np.concatenate(tuning + later[::2])]) & set(levels[test])
        for train, scored in zip(tuning[::2], tuning[1::2], strict=True):
            assert not set(levels[train]) & set(levels[scored])


def test_the_models_that_know_the_raters_ignore_the_test_part(small, explain, monkeypatch):
    plain = explain(small, outer_splits=1, plain_only=True).analysis
    design = plain.design
    scheme = known_raters_scheme(design, plain.scheme)
    given = replace(plain, scheme=scheme, encoded=("rater", "factor"))
    split, codes = given.outer_split(0), design.groupings["rater"].codes
    assert set(codes[split.test]) == set(codes[split.train])

    seen = []
    fit, fit_mixed = RandomForestRegressor.fit_coded, mixed.MixedForestRegressor.fit

    def watch(model, table, y, rows=None, *rest, **options):
        seen.append(fit(model, table, y, rows, *rest, **options).predict(np.eye(table.shape[1]) * 70))
        return model

    monkeypatch.setattr(RandomForestRegressor, "fit_coded", watch)
    monkeypatch.setattr(
        mixed.MixedForestRegressor, "fit", lambda m, x, y, g: seen.append(x.T @ y) or fit_mixed(m, x, y, g)
    )
    x, y = design.x.copy(), design.y.copy()
    x[split.test] += 0.5
    y[split.test] *= -9
    runs = []
    for analysis in (given, replace(given, design=replace(design, x=x, y=y))):
        outcome = score_tuned(analysis, 0)
        score_mixed(analysis, 0, outcome["settings"])
        runs.append((outcome["r2"], np.concatenate(seen)))
        seen.clear()
    assert runs[0][0] != runs[1][0]
    np.testing.assert_array_equal(runs[0][1], runs[1][1])


def test_renaming_raters_changes_nothing(small, explain):
    renamed = small.assign(rater=small["rater"].str[::-1], style=small["style"].str[::-1])
    pd.testing.assert_frame_equal(explain(small).rankings, explain(renamed).rankings, check_exact=True)


@pytest.mark.parametrize(
    ("options", "scope", "caveat"),
    [
        ({}, "new raters and new items", ""),
        ({"split": "raters"}, "not given", "--conditional-p"),
        ({"split": "items"}, "not given", "these raters"),
        ({"split": "rows", "conditional_p": True}, "conditional on these raters and items", "conditional"),
        ({"item": None, "conditional_p": True}, "not given", "--item"),
        ({"rater": None}, "not given", "--rater"),
        ({"rater": None, "conditional_p": True}, "conditional on these raters", "conditional"),
    ],
)
def test_p_values_come_only_where_they_hold(small, explain, options, scope, caveat):
    study = explain(small, plain_only=True, **options)
    assert study.models["plain"].inference.scope == scope
    assert caveat in " ".join(study.findings)
    pvalues = [*study.importance["p_value"], *study.importance["p_holm"], study.performance["r2_p"]["plain"]]
    assert set(np.isnan(pvalues)) == {scope == "not given"}


def test_a_rater_without_an_item_gets_no_t_values(small, explain):
    study = explain(small.drop(columns="item"), item=None)
    assert list(study.linear.fixed) == ["estimate"]
    assert np.isnan(study.linear.interaction["p_value"])
    assert study.performance[["r2_p", "mae_p"]].isna().all(axis=None)
    assert "--item" in " ".join(study.findings)


def test_splits_that_cannot_be_made_are_refused(small, explain):
    with pytest.raises(InputError, match="Name it with --item"):
        explain(small, item=None, split="both")
    with pytest.raises(InputError, match="'rater' has 3 level"):
        explain(small[:54])
    with pytest.raises(InputError, match="too small or too sparse"):
        explain(simulate_ratings(n_raters=5, n_items=5))
