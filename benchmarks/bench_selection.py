"""One split at the size of the spee preset: the search, the refit, both shuffle tests and six curves."""

from functools import partial
from time import process_time

import numpy as np
import pytest
from sklearn import ensemble, inspection
from sklearn.metrics import r2_score
from sklearn.model_selection import ShuffleSplit
from skopt import BayesSearchCV

from benchmarks import forest_peers
from benchmarks.conftest import long_running
from mscfast import forest
from mscfast.common.blas import single_blas
from mscfast.common.threads import as_worker
from mscfast.selection import bayesian_search
from mscfast.selection.pilot import pilot_trees, projected_error
from tests.forest.tables import simulated

JOB = "one tuned split of the spee preset, 4,206 × 17"
X, Y = simulated(4206)
TRAIN, TEST = np.arange(3364), np.arange(3364, 4206)
INNER = list(ShuffleSplit(5, test_size=0.2, random_state=0).split(TRAIN))
SPACE = {"min_samples_split": (2, 128), "min_samples_leaf": (1, 128), "max_features": (1, 17)}
TREES, SETTINGS, RANDOM_SETTINGS, SHUFFLES = 100, 128, 96, 64
TABLE = forest.CodedTable(X)


def our_forest(settings, y, rows, trees=TREES, seed=0):
    return forest.RandomForestRegressor(trees, **settings, random_state=seed).fit_coded(TABLE, y, rows)


def onedal_forest(settings, y, rows):
    leaf, split = settings["min_samples_leaf"], settings["min_samples_split"]
    model = forest_peers.onedal_forest(TREES, leaf, split, settings["max_features"])
    return model.fit(TABLE.values[rows], np.float32(y[rows]))


def inner_error(fit, settings):
    errors = [fit(settings, Y, train).predict(TABLE.values[test]) - Y[test] for train, test in INNER]
    return np.mean(np.square(errors))


def pilot_error(settings):
    pilots = ((our_forest(settings, Y, train, pilot_trees(TREES)), test) for train, test in INNER)
    errors = [projected_error(pilot.trees_, TABLE.values[test], Y[test], TREES) for pilot, test in pilots]
    return np.mean(errors)


def search(fit, estimate=None):
    sizes = {"n_settings": SETTINGS, "n_random": RANDOM_SETTINGS}
    return bayesian_search(partial(inner_error, fit), SPACE, **sizes, estimate=estimate, rng=0).best


def refit_and_shuffle(fit, settings):
    rng = np.random.default_rng(0)
    for _ in range(SHUFFLES):
        fit(settings, np.r_[rng.permutation(Y[TRAIN]), Y[TEST]], TRAIN).predict(TABLE.values[TEST])
    return fit(settings, Y, TRAIN)


def leaders(drops):
    return np.argsort(drops)[::-1][:6].tolist()


def our_split(estimate):
    settings = search(our_forest, estimate)
    model = refit_and_shuffle(our_forest, settings)
    drops = forest.permutation_importance(model, X[TEST], Y[TEST], n_repeats=SHUFFLES, rng=0).importances_mean
    for column in leaders(drops):
        forest.partial_dependence(model, X[TRAIN], column)
    return settings, model, drops


def onedal_split():
    """It is given our search, which costs far less than scikit-optimize's own."""
    settings = search(onedal_forest)
    model = refit_and_shuffle(onedal_forest, settings)
    drops = forest_peers.stacked_importance(model, TABLE.values[TEST], Y[TEST], SHUFFLES)
    for column in leaders(drops):
        forest_peers.stacked_curves(model, TABLE.values[TRAIN], column, np.arange(100))
    return settings, model, drops


def scikit_learn_split():
    """The same steps, as their documentation would have them."""

    def fit(settings, y, rows):
        return ensemble.RandomForestRegressor(**settings, random_state=0).fit(X[rows], y[rows])

    found = BayesSearchCV(
        ensemble.RandomForestRegressor(random_state=0),
        SPACE,
        n_iter=SETTINGS,
        optimizer_kwargs={"n_initial_points": RANDOM_SETTINGS},
        cv=INNER,
        scoring="neg_mean_squared_error",
        refit=False,
        random_state=0,
    ).fit(X[TRAIN], Y[TRAIN])
    model = refit_and_shuffle(fit, found.best_params_)
    drops = inspection.permutation_importance(model, X[TEST], Y[TEST], n_repeats=SHUFFLES).importances_mean
    for column in leaders(drops):
        inspection.partial_dependence(model, X[TRAIN], [column], method="brute")
    return dict(found.best_params_), model, drops


# side: (its split, the target)
SIDES = {
    "mscfast": (partial(our_split, pilot_error), None),
    "mscfast without pilots": (partial(our_split, None), None),
    "oneDAL": (onedal_split, 2),
    "scikit-learn with BayesSearchCV": (scikit_learn_split, 15),
}


@long_running
@pytest.mark.filterwarnings("ignore:The objective has been evaluated")
@pytest.mark.parametrize("side", SIDES)
def test_one_tuned_split(timed, side):
    split, target = SIDES[side]

    def run():
        start = process_time()
        with single_blas(), as_worker():
            return *split(), process_time() - start

    def note(result):
        settings, model, drops, _ = result
        assert set(leaders(drops)[:3]) == {0, 1, 2}
        # What every search minimises, under one engine and over seeds that none has seen.
        error = np.mean([inner_error(partial(our_forest, seed=seed), settings) for seed in range(1, 7)])
        return f"test R² {r2_score(Y[TEST], model.predict(X[TEST])):.3f}; inner squared error {error:.1f}"

    timed(JOB, side, run, rounds=1, target=target, note=note, seconds=lambda result: result[-1])
