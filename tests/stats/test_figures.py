"""Every small result gives a table, and draws the numbers that it holds."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from mscfast import InputError, forest, selection, stats

X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2)), columns=["noise", "$cause"]).assign(flat=1.0)
Y = X["$cause"] + X["$cause"] ** 3


def drawn(result, **options):
    axes = Figure().subplots()
    assert result.plot(axes, **options) is axes
    return axes


def rows(axes):
    return [text.get_text() for text in axes.get_yticklabels()]


def test_intervals():
    result = stats.bootstrap_spearman(X, Y, n_resamples=50, rng=0)
    axes = drawn(result, labels={"noise": "Noise"})
    assert rows(axes) == ["Noise", "$cause", "flat"]
    assert_allclose(axes.lines[-1].get_xdata(), result.estimate)
    assert_allclose(axes.collections[0].get_segments()[0][:, 0], [result.low[0], result.high[0]])


def test_permutations():
    result = stats.permutation_spearman(X, Y, n_resamples=50, rng=0)
    assert_allclose(drawn(result).lines[0].get_xdata(), result.estimate)
    assert sum(bar.get_height() for bar in drawn(result, column="noise").patches) == 50
    with pytest.raises(InputError, match="flat has no test"):
        drawn(result, column="flat")


def test_densities():
    result = stats.density_overlap(X[:60], X[60:])
    assert_allclose([bar.get_width() for bar in drawn(result).patches], result.overlap)
    assert_allclose(drawn(result, column=1).lines[1].get_ydata(), result.curves[1].b)
    with pytest.raises(InputError, match="flat has no densities"):
        drawn(result, column="flat")


def test_a_forests_results():
    model = forest.RandomForestRegressor(5, random_state=0).fit(X, Y)
    importance, shap = forest.permutation_importance(model, X, Y, rng=0), forest.shap_values(model, X)
    assert rows(drawn(importance))[0] == rows(drawn(shap))[0] == importance.to_frame()["importance"].idxmax()
    assert_allclose(drawn(shap, feature="noise").collections[0].get_offsets()[:, 1], shap.to_frame()["noise"])
    assert "120 rows" in repr(shap)
    curve = forest.partial_dependence(model, X, "$cause")
    assert_allclose(drawn(curve).lines[-1].get_xydata(), curve.to_frame())
    assert drawn(curve).get_xlabel() == "$cause"


def test_a_search():
    found = selection.bayesian_search(lambda s: s["n"], {"n": (1, 99)}, n_settings=6, n_random=4, rng=0)
    marks = [group.get_offsets()[:, 1] for group in drawn(found).collections]
    assert_allclose(np.concatenate(marks), found.to_frame()["loss"])
