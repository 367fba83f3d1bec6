import numpy as np
import pytest
from scipy import stats

from mscfast.forest import RandomForestRegressor
from mscfast.reference.redraws import mean_changes
from mscfast.selection import Sample
from mscfast.selection.collinear import collinear_groups
from mscfast.selection.conditional import Conditionals
from tests.forest.tables import simulated


def singles(count):
    return list(np.arange(count)[:, None])


@pytest.mark.parametrize(
    ("rows", "columns", "trees", "groups"),
    [(150, 4, 5, singles(4)), (70, 5, 130, [np.array([0, 3]), np.array([1])]), (20, 66, 3, singles(66))],
)
def test_the_kernel_equals_the_reference(isa, rows, columns, trees, groups):
    x, y = simulated(rows, columns)
    conditionals = Conditionals(Sample(x, y))
    values, redraws = conditionals.scores.astype(np.float32), conditionals.redraws(groups)
    model = RandomForestRegressor(trees, max_features=0.5, random_state=0).fit(values, y)
    residuals = np.zeros_like(values)
    for group, members in enumerate(
        groups
    ):  # a row's own residual is the one in its pool that gives its value
        copies, used = redraws.copies(group, np.arange(rows))
        own = np.where(used, np.abs(copies - values[:, None, members]).sum(axis=2), np.inf).argmin(axis=1)
        residuals[:, members] = redraws.pools[members[:, None], redraws.pool_of[:, group], own].T
    np.testing.assert_allclose((redraws.expected + residuals)[:, groups[0]], values[:, groups[0]], atol=1e-5)
    expected = mean_changes(
        lambda X: model.trees_.predict(X, 1), values, redraws.expected, residuals, groups, redraws.pool_of
    )
    chosen = np.arange(rows)[::-2].copy()
    np.testing.assert_allclose(
        redraws.mean_changes(model.trees_, values, chosen), expected[chosen], atol=1e-4
    )


def test_expected_values_are_the_regression_on_the_others_normal_scores():
    x, y = simulated(300, 5, levels=None)
    scores = stats.zscore(stats.norm.ppf((stats.rankdata(x, axis=0) - 0.5) / len(x)))
    redraws = Conditionals(Sample(np.exp(x), y)).redraws([np.array([1, 2]), np.array([4])])
    for members in redraws.groups:
        others = np.delete(scores, members, axis=1)
        fitted = others @ np.linalg.lstsq(others, scores[:, members])[0]
        np.testing.assert_allclose(redraws.expected[:, members], fitted, atol=1e-5)


def test_a_curved_dependence_is_followed_and_a_repeat_is_not_moved():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 600))
    conditionals = Conditionals(Sample(np.column_stack([a, a**2 + 0.2 * noise, b, 3 - 2 * b]), a))
    moved = (conditionals.redraws(singles(4)).expected - conditionals.scores).std(axis=0)
    assert moved[1] < 0.6
    assert moved[2:].max() < 1e-4


def test_collinear_groups_follow_the_size_of_rank_correlations():
    z = np.random.default_rng(0).normal(size=(500, 6))
    x = np.column_stack(
        [z[:, 0], z[:, 1], -np.exp(3 * z[:, 0]), z[:, 2], z[:, 1] + 0.5 * z[:, 3], z[:, 2] + 2 * z[:, 4]]
    )
    assert [group.tolist() for group in collinear_groups(x)] == [[0, 2], [1, 4]]
    assert collinear_groups(x[:, :1]) == []


def test_a_product_of_two_others_is_followed():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 600))
    conditionals = Conditionals(Sample(np.column_stack([a, b, a * b + 0.3 * noise]), a))
    assert (conditionals.redraws(singles(3)).expected - conditionals.scores)[:, 2].std() < 0.6  # 1 without it
