import numpy as np
import pytest

from mscfast.forest import CodedTable, RandomForestRegressor
from mscfast.selection.pilot import pilot_trees, projected_error
from tests.forest.tables import simulated


def test_a_pilot_estimates_the_whole_forests_error_which_its_own_overstates():
    X, y = simulated(700, 5)
    table, train, test = CodedTable(X), np.arange(200), np.arange(200, 700)
    whole, own, projected = [], [], []
    for seed in range(60):
        forest, pilot = (
            RandomForestRegressor(trees, max_features=2, random_state=seed).fit_coded(table, y, train)
            for trees in (50, pilot_trees(50))
        )
        whole.append(np.mean((forest.predict_coded(table, test) - y[test]) ** 2))
        own.append(np.mean((pilot.predict_coded(table, test) - y[test]) ** 2))
        projected.append(projected_error(pilot.trees_, table.values[test], y[test], 50))
    assert np.mean(projected) == pytest.approx(np.mean(whole), rel=0.01)
    assert np.mean(own) > 1.04 * np.mean(whole)
    assert projected_error(pilot.trees_, table.values[test], y[test], 10) == pytest.approx(own[-1])
