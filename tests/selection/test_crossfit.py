from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.metrics import mean_absolute_error, r2_score
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

from benchmarks.simulations.attribute_designs import DESIGNS
from benchmarks.simulations.attribute_tests import sample_of
from mscfast import InputError
from mscfast.selection import CrossFit, Learner, Sample
from mscfast.selection.clustered import accuracy, clustered_mean
from mscfast.selection.contributions import alone, contributions, untuned_forests
from mscfast.selection.learners import RIDGE
from mscfast.selection.splits import deal_folds
from mscfast.stats import holm


def crossed(raters=12, items=15, seed=0):
    generator = np.random.default_rng(seed)
    rater, item = np.divmod(np.arange(raters * items), items)
    x = generator.normal(size=(len(item), 3))
    effects = generator.normal(size=raters)[rater] + generator.normal(size=items)[item]
    return Sample(x, 2 * x[:, 0] + effects + generator.normal(size=len(item)), (item, rater))


@given(st.integers(5, 12), st.integers(5, 12), st.integers(2, 5), st.integers(0, 99))
def test_a_deal_tests_every_row_once_without_its_rater_and_item(raters, items, folds, seed):
    sample = crossed(raters, items)
    splits = [fold.split() for fold in deal_folds(sample, folds, np.random.default_rng(seed))]
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(raters * items))
    for split in splits:
        assert not any(set(codes[split.train]) & set(codes[split.test]) for codes in sample.held_out)


def test_no_response_of_a_rows_rater_or_item_reaches_its_prediction():
    sample = crossed()
    own = (sample.held_out[0] == 0) | (sample.held_out[1] == 0)
    first, second = (
        untuned_forests(one, 3, 0).run().predicted for one in (sample, replace(sample, y=sample.y + 50 * own))
    )
    assert first[0] == second[0]
    assert (first != second).mean() > 0.9


def test_results_do_not_depend_on_the_threads():
    models = untuned_forests(crossed(), 4, 1)
    assert contributions(models, [np.array([0, 1])], workers=1) == contributions(
        models, [np.array([0, 1])], workers=3
    )


def test_fitting_on_items_means_equals_fitting_on_their_rows():
    sample = crossed()
    by_item = replace(sample, x=sample.x[:15], case_of=sample.held_out[0])
    learner = Learner("linear", LinearRegression(), {})
    first, second = (
        CrossFit(one, learner, {}, 3, 1, 0).run()
        for one in (by_item, replace(sample, x=by_item.by_row(by_item.x)))
    )
    np.testing.assert_allclose(first.predicted, second.predicted)
    np.testing.assert_allclose(first.baseline, second.baseline)


def test_ridge_equals_scikit_learns():
    sample, rows = crossed(), np.arange(40)
    scaled = (sample.x - sample.x[rows].mean(axis=0)) / sample.x[rows].std(axis=0)
    peer = RidgeCV(40 * np.logspace(-5, 3, 17)).fit(scaled[rows], sample.y[rows])
    model = RIDGE.fit(sample.x, sample.cases(rows), {}, 0)
    np.testing.assert_allclose(RIDGE.predict(model, sample.x, np.arange(180)), peer.predict(scaled))


def test_the_variance_is_twice_statsmodels_two_way_one():
    sample = crossed()
    peer = cov_cluster_2groups(sm.OLS(sample.y, np.ones(180)).fit(), *sample.held_out)[0]
    found = clustered_mean(sample, sample.y)
    assert (found.std_error**2, found.df) == (pytest.approx(2 * peer.item()), 11)
    plain = sm.OLS(sample.y, np.ones(180)).fit()
    low, high = clustered_mean(replace(sample, held_out=()), sample.y).interval(0.9)
    assert high - low == pytest.approx(2**0.5 * np.ptp(plain.conf_int(0.1)))


def test_scores_equal_scikit_learns():
    sample = crossed()
    score = accuracy(sample, 2 * sample.x[:, 0], 0)
    assert score.r2.value == pytest.approx(r2_score(sample.y, 2 * sample.x[:, 0]))
    assert score.mae.value == pytest.approx(mean_absolute_error(sample.y, 2 * sample.x[:, 0]))


def test_a_linear_model_adds_each_attributes_own_share_of_the_variance():
    generator = np.random.default_rng(0)
    cause, own, other, noise = generator.normal(size=(4, 1500))
    x = np.column_stack([cause, 0.8 * cause + 0.6 * own, np.exp(other)])
    sample = Sample(x, cause + noise)
    models = CrossFit(sample, Learner("linear", LinearRegression(), {}), {}, 5, 1, 0)
    found = contributions(models, [np.array([0, 1]), np.array([1, 2])])
    assert [one.value for one in found.predictors] == pytest.approx([0.18, 0, 0], abs=0.02)
    assert [one.value for one in found.groups] == pytest.approx([0.5, 0], abs=0.03)
    assert [one.r2.value for one in alone(sample)] == pytest.approx([0.5, 0.32, 0], abs=0.04)


def test_alone_is_not_fooled_by_what_raters_and_items_share():
    scores = []
    for seed in range(12):
        sample = crossed(seed=seed)
        of_item = np.random.default_rng(100 + seed).normal(size=(15, 5))
        scores += alone(replace(sample, x=of_item, case_of=sample.held_out[0]))
    assert np.mean([one.r2.value for one in scores]) < 0
    assert np.mean([one.agreement.p_value <= 0.05 for one in scores]) <= 0.07


@pytest.mark.parametrize(
    ("name", "least"), [("400 items, no raters", 14), ("30 × 90, attributes of the item", 9)]
)
def test_the_planted_step_is_found_and_the_nulls_are_not(name, least):
    design = DESIGNS[name]
    found = [
        contributions(untuned_forests(sample_of(design, design.table(seed)), 12, seed), workers=1)
        for seed in range(20)
    ]
    called = np.array([holm([one.p_value for one in result.predictors]) <= 0.05 for result in found])
    assert called[:, 1].sum() >= least
    assert called[:, 2:].any(axis=1).sum() <= 1


def test_a_close_call_gets_more_deals():
    design = DESIGNS["400 items, no raters"]
    models = [untuned_forests(sample_of(design, design.table(seed)), 2, seed) for seed in range(12)]
    pairs = [(contributions(one).is_close_call, contributions(one, most_deals=5).deals) for one in models]
    assert set(pairs) == {(False, 2), (True, 5)}


def test_rows_that_no_model_can_predict_are_refused():
    item, rater = np.array([[0] * 10 + [*range(1, 10)], [*range(10)] + [0] * 9])
    sample = Sample(np.arange(19.0)[:, None], np.arange(19.0), (item, rater))
    with pytest.raises(InputError, match="too sparse"):
        untuned_forests(sample, 2, 0).run()
