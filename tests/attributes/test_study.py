import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn import ensemble, inspection, metrics
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from statsmodels.stats.multitest import multipletests

from mscfast import InputError
from mscfast.studies import explain_ratings, simulate_ratings
from mscfast.studies.attributes.pooling import pooled_pvalue
from mscfast.studies.attributes.presets import PRESETS, Effort, choose_effort
from mscfast.studies.attributes.simulate import PLANTED


def test_planted_attributes_come_first_in_every_model(planted):
    for key in ("plain", "given", "mixed"):
        assert set(planted.rankings.nsmallest(3, f"{key}_rank").index) == set(PLANTED)
    assert planted.performance["r2_p"]["plain"] == 1 / 41
    assert planted.importance["p_value"]["complexity"] == 1 / 321
    assert planted.performance["r2"]["mixed"] > planted.performance["r2"]["plain"]
    groups = planted.models["plain"].group_importance["importance"]
    assert groups["planted"] > planted.importance["importance"].max() > 20 * abs(groups["colour"])


def test_the_planted_step_shows_in_partial_dependence(planted):
    assert list(planted.dependence) == list(planted.importance.index[:6])
    curve = planted.dependence["complexity"].mean()
    assert curve[63] - curve[58] == pytest.approx(20, abs=4)
    assert curve[58] - curve[0] == pytest.approx(0, abs=3)
    assert "step between" in " ".join(planted.findings)
    assert "highest where abstraction" in " ".join(planted.findings)


def test_p_values_are_pooled_over_splits_and_adjusted(planted):
    assert pooled_pvalue([[0, 64], [3, 60]], 64).tolist() == [4 / 129, 125 / 129]
    expected = multipletests(planted.importance["p_value"], method="holm")[1]
    np.testing.assert_allclose(planted.importance["p_holm"], expected)


def test_an_attribute_that_no_tree_uses_has_a_p_value_of_one(small, explain):
    study = explain(small.assign(rare=[1] + [0] * 359), space={"min_samples_leaf": (5, 9)}, plain_only=True)
    assert study.importance.loc["rare", ["importance", "p_value"]].tolist() == pytest.approx([0, 1])


def test_exploration_equals_pandas_and_scikit_learn(planted):
    table, found = simulate_ratings(), planted.exploration
    names = list(planted.design.attributes)
    pd.testing.assert_frame_equal(found.correlations, table[["creativity", *names]].corr())
    pca = PCA()
    scores = pca.fit_transform((table[names] - table[names].mean()) / table[names].std())
    np.testing.assert_allclose(found.components["explained"], pca.explained_variance_ratio_)
    np.testing.assert_allclose(found.scores.abs(), np.abs(scores[:, :2]), atol=1e-9)
    expected = table.groupby("rater")["creativity"].quantile(0.9)
    np.testing.assert_allclose(found.quantiles["rater"]["q90"].sort_index(), expected)


def test_both_mixed_models_equal_statsmodels(explain):
    table = simulate_ratings(n_raters=14, n_items=12, n_attributes=3)
    linear = explain(table, factor=None, outer_splits=1).linear
    formula = "creativity ~ " + " + ".join(f"standardize({name}, ddof=1)" for name in sorted(PLANTED))
    for ending, terms in {"": ("rater", "item"), "_without_item": ("rater",)}.items():
        parts = {term: f"0 + C({term})" for term in terms}
        peer = smf.mixedlm(formula, table, groups=np.zeros(len(table)), vc_formula=parts).fit()
        np.testing.assert_allclose(linear.fixed[f"estimate{ending}"], peer.fe_params, rtol=1e-3)
        assert linear.variances[f"variance{ending}"]["Residual"] == pytest.approx(peer.scale, rel=1e-2)


def test_the_mixed_model_has_every_term_and_names_the_small_factor(planted):
    assert set(planted.linear.variances.index) == {"rater", "style", "rater:style", "item", "Residual"}
    assert planted.linear.interaction["p_value"] < 0.001
    assert any("style" in note for note in planted.linear.notes)


def test_a_repeated_attribute_leaves_the_linear_model_as_it_was(small, explain):
    linear = explain(small.assign(twice=3 - 2 * small["valence"])).linear
    assert linear.notes[0] == "twice is left out: it repeats valence."
    np.testing.assert_allclose(linear.fixed, explain(small).linear.fixed)


def test_collinear_attributes_cost_only_the_linear_model(small, explain):
    study = explain(small.assign(both=small["complexity"] + small["valence"]))
    assert study.linear is None
    assert "both follows from" in study.dropped[-1]
    assert list(study.models) == ["plain", "given", "mixed"]


def test_another_regressor_is_standardised_by_its_training_rows(small, explain):
    study = explain(small, estimator=Ridge(), space={"alpha": (1.0, 300.0, "log-uniform")})
    x, y, split, row = (
        study.design.x,
        study.design.y,
        study.outer_split(1),
        study.models["plain"].splits.loc[1],
    )
    z = (x - x[split.train].mean(axis=0)) / x[split.train].std(axis=0)
    peer = Ridge(row["alpha"]).fit(z[split.train], y[split.train])
    assert row["r2"] == pytest.approx(peer.score(z[split.test], y[split.test]))
    assert row["mae"] == pytest.approx(
        metrics.mean_absolute_error(y[split.test], peer.predict(z[split.test]))
    )
    curve = study.dependence["valence"].loc[1]
    slope = peer.coef_[3] / x[split.train, 3].std()
    np.testing.assert_allclose(np.diff(curve) / np.diff(curve.index), slope)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("options", "tuned"),
    [
        ({"estimator": "boosting"}, "learning_rate"),
        ({"trees": (4, 9)}, "n_estimators"),
        (
            {"estimator": MLPRegressor(max_iter=3), "space": {"hidden_layer_sizes": [(2,), (2, 2)]}},
            "hidden_layer_sizes",
        ),
    ],
)
def test_other_models_are_tuned_and_follow_the_seed(small, explain, options, tuned):
    sizes = {"outer_splits": 1, "attributes": ["valence"], "plain_only": True}
    first, second = (explain(small, **options, **sizes).models["plain"].splits for _ in range(2))
    assert tuned in first
    pd.testing.assert_frame_equal(first, second)


def test_presets():
    assert PRESETS["spee"] == Effort(128, 128, 96, 5, 64, 64)
    assert PRESETS["replication"] == Effort(128, 64, 24, 5, 64, 64)
    assert choose_effort("spee", settings=8, shuffles=None) == Effort(128, 8, 6, 5, 64, 64)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "spe"}, "Did you mean 'spee'"),
        ({"random_settings": 4}, "random_settings must be"),
        ({"outer_splits": 0}, "outer_splits must be"),
        ({"trees": (9, 3)}, "trees must be"),
        ({"estimator": Ridge()}, "needs space="),
        ({"estimator": Ridge(), "space": {"alfa": (1, 2)}}, "Did you mean 'alpha'"),
        ({"estimator": PCA()}, "or a regressor"),
    ],
)
def test_refusals(small, explain, options, message):
    with pytest.raises(InputError, match=message):
        explain(small, **options)


def test_results_print_in_a_terminal_and_a_notebook(planted):
    assert repr(planted).startswith("These data are simulated")
    for part in (planted, planted.models["mixed"], planted.linear, planted.exploration):
        assert "complexity" in repr(part)
        assert "<table" in part._repr_html_()


@pytest.mark.parametrize("name", ["philosophy", "psychology"])
def test_real_ratings_agree_with_scikit_learn_on_the_same_splits(data, name):
    study = explain_ratings(
        data / "ratings" / f"brielmann2021_{name}.csv",
        **{"response": "beauty", "rater": ["experiment", "subjID"], "item": "stimulus", "plain_only": True},
        **{"outer_splits": 3, "settings": 3, "inner_splits": 1, "fit_shuffles": 1, "trees": 50},
    )
    x, y, splits = study.design.x, study.design.y, study.models["plain"].splits
    scores, drops = [], []
    for index, settings in enumerate(splits.iloc[:, 4:].to_dict("records")):
        split = study.outer_split(index)
        peer = ensemble.RandomForestRegressor(50, **settings, random_state=0).fit(
            x[split.train], y[split.train]
        )
        scores.append(peer.score(x[split.test], y[split.test]))
        shuffled = inspection.permutation_importance(peer, x[split.test], y[split.test], random_state=0)
        drops.append(shuffled.importances_mean)
    expected = pd.Series(np.mean(drops, axis=0), study.design.attributes)
    assert splits["r2"].mean() == pytest.approx(np.mean(scores), abs=0.02)
    assert study.importance.index[0] == expected.idxmax()
    assert study.importance["importance"].corr(expected) > 0.97
