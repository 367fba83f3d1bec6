"""The regression forest on simulated tables: fitting, predicting and inspecting."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, inspection
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline

from benchmarks.forest_peers import BINNED, EXACT
from mscfast.common.seeds import seed_key
from mscfast.forest import RandomForestRegressor, partial_dependence, permutation_importance
from mscfast.reference import forest as reference
from tests.forest.tables import simulated

# (min_samples_leaf, min_samples_split, max_features), across the attribute study's search space.
SPREAD = [
    (1, 12, 6),
    (3, 90, 15),
    (8, 2, 11),
    (20, 60, 3),
    (40, 120, 17),
    (64, 30, 8),
    (96, 75, 1),
    (128, 45, 13),
]
STUDY = "forest: fit 100 trees, 3,364 × 17 sliders, 8 settings"
# job: (rows, columns, levels), trees, settings
FITS = {
    STUDY: ((3364, 17, 101), 100, SPREAD),
    "forest: fit 10 trees, 10,426 × 45 continuous": ((10_426, 45, None), 10, [(5, 2, 15), (64, 2, 6)]),
    "forest: fit 3 trees, 100,000 × 17 continuous": ((100_000, 17, None), 3, [(5, 2, 6), (64, 2, 3)]),
}
# The same for shapes far from the study's, beside the two peers that start fastest.
ODD_FITS = {
    "forest: fit 100 trees, 50 × 17 sliders": ((50, 17, 101), 100, [(1, 2, 17)]),
    "forest: fit 3 trees, 255,000 × 10 five-point scales": ((255_000, 10, 5), 3, [(5, 2, 4)]),
    "forest: fit 10 trees, 20,000 × 1 continuous": ((20_000, 1, None), 10, [(1, 2, 1)]),
    "forest: fit 20 trees, 300 × 2,000 continuous": ((300, 2000, None), 20, [(1, 2, 200)]),
}
PEERS = EXACT | BINNED
TEST_ROWS = 842


@cache
def parts(rows, columns, levels):
    X, y = simulated(rows + TEST_ROWS, columns, levels)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def forest(trees, leaf, split, features, kind=RandomForestRegressor, **options):
    return kind(
        trees,
        min_samples_leaf=leaf,
        min_samples_split=split,
        max_features=features,
        random_state=0,
        **options,
    )


@cache
def fitted(kind):
    return forest(100, 5, 2, 6, kind).fit(*parts(3364, 17, 101)[:2])


def fit_cases():
    for job, (shape, trees, settings) in (FITS | ODD_FITS).items():
        sides = PEERS if job in FITS else ["scikit-learn", "oneDAL, a bin a value"]
        for side in ["mscfast", *sides]:
            for setting in settings:
                yield pytest.param(job, side, shape, trees, setting, id=f"{job}-{side}-{setting}")


def fit_target(job, side):
    if job == STUDY:
        return 15 if side == "scikit-learn" else 3
    return 2 if side in EXACT else None


@pytest.fixture(scope="module")
def scores():
    """The test R² of each job and side so far, by setting."""
    return {}


@pytest.mark.parametrize(("job", "side", "shape", "trees", "setting"), list(fit_cases()))
def test_fit(timed, scores, job, side, shape, trees, setting):
    X, y, X_test, y_test = parts(*shape)

    def accuracy(predicted):
        so_far = scores.setdefault((job, side), {})
        so_far[setting] = r2_score(y_test, predicted)
        return f"test R² {np.mean(list(so_far.values())):.3f}"

    if side == "mscfast":
        fit = forest(trees, *setting).fit
        timed(
            job, side, lambda: fit(X, y), rounds=3, case=setting, note=lambda m: accuracy(m.predict(X_test))
        )
        return
    if side != "ranger":  # which starts a process each time
        PEERS[side](X[:50], y[:50], X_test[:2], 1, 1, 2, 1)  # imports and first calls are not timed
    _, predicted = timed(
        job,
        side,
        lambda: PEERS[side](X, y, X_test, trees, *setting),
        rounds=1,
        case=setting,
        target=fit_target(job, side),
        seconds=lambda result: result[0],
        note=lambda result: accuracy(result[1]),
    )
    ours = r2_score(y_test, forest(trees, *setting).fit(X, y).predict(X_test))
    assert ours > r2_score(y_test, predicted) - 0.1


@pytest.mark.parametrize(
    "kind", [RandomForestRegressor, ensemble.RandomForestRegressor], ids=["ours", "theirs"]
)
def test_fit_a_chain(timed, kind):
    X, y = np.arange(5000.0)[:, None], np.arange(5000) % 2
    side, target = ("mscfast", None) if kind is RandomForestRegressor else ("scikit-learn", 2)
    model = forest(1, 1, 2, 1, kind, bootstrap=False)
    timed("forest: fit one tree 5,000 levels deep", side, lambda: model.fit(X, y), rounds=2, target=target)
    assert_array_equal(model.predict(X), y)


def test_fit_the_reference(timed):
    X, y, X_test, _ = parts(3364, 17, 101)
    leaf, split, features = setting = SPREAD[5]
    rules = {"min_samples_leaf": leaf, "min_samples_split": split, "max_features": features}
    trees = timed(
        STUDY,
        "reference",
        lambda: reference.grow_forest(X, y, key=seed_key(0), n_estimators=1, draws=len(y), **rules),
        rounds=1,
        case=setting,
        scale=100,
        note="one setting",
    )
    assert_allclose(forest(1, *setting).fit(X, y).predict(X_test), reference.predict(trees, X_test))


@pytest.mark.parametrize("side", ["mscfast", "scikit-learn"])
@pytest.mark.parametrize("rows", [1, 100_000])
def test_predict(timed, rows, side):
    X, y = simulated(rows, seed=1)
    ours = side == "mscfast"
    model = fitted(RandomForestRegressor if ours else ensemble.RandomForestRegressor)
    timed(
        f"forest: predict {rows:,} row{'s' * (rows > 1)}",
        side,
        lambda: model.predict(X),
        rounds=20 if rows == 1 else 2,
        target=None if ours else 2,
        note=lambda predicted: f"R² {r2_score(y, predicted):.3f}" if rows > 1 else "",
    )


@pytest.mark.parametrize("side", ["mscfast", "scikit-learn"])
def test_importance(timed, side):
    job, (X, y) = "forest: importance, 842 rows, 17 × 64 shuffles", parts(3364, 17, 101)[2:]
    model = fitted(RandomForestRegressor)
    fast, brute = (permutation_importance(m, X, y, n_repeats=2, rng=0) for m in (model, make_pipeline(model)))
    assert_allclose(fast.importances, brute.importances, atol=1e-12)
    if side == "mscfast":
        timed(job, side, lambda: permutation_importance(model, X, y, rng=0, workers=1))
    else:
        theirs = fitted(ensemble.RandomForestRegressor)
        shuffle = inspection.permutation_importance
        timed(job, side, lambda: shuffle(theirs, X, y, n_repeats=16), rounds=1, scale=4, target=200)


@pytest.mark.parametrize("side", ["mscfast", "scikit-learn"])
@pytest.mark.parametrize("feature", [0, 1, 2])
def test_partial_dependence(timed, feature, side):
    job, X = "forest: partial dependence, 842 rows, the 3 leading columns", parts(3364, 17, 101)[2]

    def brute(model, **options):
        return inspection.partial_dependence(model, X, [feature], method="brute", kind="both", **options)

    if side == "mscfast":
        model = fitted(RandomForestRegressor)
        ours = timed(job, side, lambda: partial_dependence(model, X, feature, workers=1), case=feature)
        assert_allclose(ours.individual, brute(model, custom_values={feature: ours.grid})["individual"][0])
    else:
        model = fitted(ensemble.RandomForestRegressor)
        timed(job, side, lambda: brute(model), rounds=1, case=feature, target=100)


@pytest.mark.parametrize(("side", "threads"), [("mscfast", 2), ("one core", 1)])
@pytest.mark.parametrize("task", ["fit 100 trees on sliders", "fit on 10,426 × 45", "predict", "importance"])
def test_two_cores(timed, task, side, threads):
    X, y, X_test, y_test = parts(3364, 17, 101)
    model = forest(100, 5, 2, 6, n_jobs=threads).fit(X, y)
    many = simulated(100_000, seed=1)[0]
    work = {
        "fit 100 trees on sliders": lambda: model.fit(X, y),
        "fit on 10,426 × 45": lambda: model.fit(*parts(10_426, 45, None)[:2]),
        "predict": lambda: model.predict(many),
        "importance": lambda: permutation_importance(model, X_test, y_test, rng=0, workers=threads),
    }[task]
    timed(f"forest, two cores: {task}", side, work, rounds=21, target=1.8 if threads == 1 else None)
