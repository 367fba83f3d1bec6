from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from benchmarks.simulations.attribute_designs import DESIGNS
from benchmarks.simulations.attribute_tests import sample_of, significant
from mscfast.selection import CrossFit, Learner, Sample
from mscfast.selection.clustered import clustered_mean
from mscfast.selection.contributions import contributions, untuned_forests
from mscfast.selection.intercepts import RowScores

RATER, ITEM = np.divmod(np.arange(60 * 50), 50)


def parts(seed):
    """Return three columns each of the rater's, the item's and the row's own noise."""
    generator = np.random.default_rng(seed)
    return (generator.normal(size=(3, codes.max() + 1))[:, codes] for codes in (RATER, ITEM, np.arange(3000)))


def row_scores(columns, y):
    x = np.column_stack(columns)
    sample = Sample(x, y, (ITEM, RATER))
    return sample, RowScores(sample, (x - x.mean(axis=0)) / x.std(axis=0))


@pytest.mark.parametrize("columns", [[1], [2], [0, 1]])
def test_attributes_of_the_item_or_the_rater_keep_the_plain_product(columns):
    rater, item, own = parts(0)
    _, scores = row_scores([own[0], item[0], rater[0]], own[1])
    np.testing.assert_array_equal(scores.of(np.array(columns), own[1], own[2]), own[1] * own[2])


def test_a_rated_attribute_keeps_its_size_and_loses_noise():
    rater, item, own = parts(1)
    added = rater[0] + item[0] + own[0]
    sample, scores = row_scores([added], 0.2 * added + rater[1] + item[1] + own[1])
    assert scores.of(np.array([0]), added, added).mean() == pytest.approx(added.var())
    assert not scores.of(np.array([0]), sample.y, 0 * added).any()
    damped = clustered_mean(sample, scores.of(np.array([0]), sample.y, added))
    assert damped.std_error < 0.8 * clustered_mean(sample, sample.y * added).std_error


def test_a_correlate_within_levels_gets_nothing_of_an_effect_that_the_model_missed():
    rater, item, own = parts(2)
    cause, correlate = rater[0] + item[0] + own[0], rater[1] + item[1] + own[0]
    _, scores = row_scores([cause, correlate], cause)
    added = correlate - np.polyval(np.polyfit(cause, correlate, 1), cause)
    assert scores.of(np.array([1]), cause, added).mean() == pytest.approx(0, abs=1e-5)


def test_a_linear_model_adds_a_rated_attributes_share_of_the_variance():
    rater, item, own = parts(3)
    sample, _ = row_scores(list(0.3 * (rater + item) + own), own[0])
    y = sample.x[:, 0] + 0.3 * (rater[1] + np.random.default_rng(0).normal(size=3000))
    sample = replace(sample, x=sample.x[:, [0, 2]], y=y)
    models = CrossFit(sample, Learner("linear", LinearRegression(), {}), {}, 3, 1, 0)
    found, share = contributions(models, [np.array([0, 1])]), sample.x[:, 0].var() / y.var()
    values = [one.value for one in (*found.predictors, *found.groups)]
    assert values == pytest.approx([share, 0, share], abs=0.04)


def test_both_effects_are_found_among_rated_attributes():
    design = DESIGNS["40 × 36"]
    samples = (sample_of(design, design.table(seed)) for seed in range(10))
    called = np.array([significant(contributions(untuned_forests(one, 6, 0)).predictors) for one in samples])
    assert called[:, :2].sum() >= 19
    assert not called[:, 2:].any()
