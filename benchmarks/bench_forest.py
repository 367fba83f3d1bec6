"""The regression forest on simulated tables: fitting, predicting and inspecting."""

from functools import cache, partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, inspection
from sklearn.metrics import r2_score

from benchmarks import shap_peers
from benchmarks.forest_peers import (
    BINNED,
    EXACT,
    onedal_forest,
    scikit_style,
    stacked_curves,
    stacked_importance,
)
from mscfast.forest import RandomForestRegressor, partial_dependence, permutation_importance, shap_values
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
TEST_ROWS = 5000


@cache
def parts(rows, columns, levels):
    X, y = simulated(rows + TEST_ROWS, columns, levels)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def held_out():
    """As many rows as the test part of a study's split."""
    X, y = parts(3364, 17, 101)[2:]
    return np.float32(X[:842]), y[:842]


forest = partial(scikit_style, RandomForestRegressor)
KINDS = {
    "mscfast": forest,
    "scikit-learn": partial(scikit_style, ensemble.RandomForestRegressor),
    "oneDAL": onedal_forest,
}


@cache
def fitted(side):
    return KINDS[side](100, 5, 2, 6).fit(*map(np.float32, parts(3364, 17, 101)[:2]))


@cache
def our_scores(shape, trees, setting):
    """Our test R² under eight seeds."""
    X, y, X_test, y_test = parts(*shape)
    models = (forest(trees, *setting, random_state=seed).fit(X, y) for seed in range(8))
    return np.array([r2_score(y_test, model.predict(X_test)) for model in models])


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
    timed(
        job,
        side,
        lambda: PEERS[side](X, y, X_test, trees, *setting),
        rounds=1,
        case=setting,
        target=fit_target(job, side),
        seconds=lambda result: result[0],
        note=lambda result: accuracy(result[1]),
    )
    # A peer may lead by the luck of its seed. Only scikit-learn reads each setting as we do, so the others
    # are compared over all of a job's settings, and get a little more.
    compared = [setting] if side == "scikit-learn" else (FITS | ODD_FITS)[job][2]
    if scores[job, side].keys() >= set(compared):
        ours = np.mean([our_scores(shape, trees, one) for one in compared], axis=0)
        allowed = 3 * ours.std(ddof=1) + (0.001 if side == "scikit-learn" else 0.01)
        assert np.mean([scores[job, side][one] for one in compared]) <= ours.mean() + allowed


@pytest.mark.parametrize(("side", "target"), [("mscfast", None), ("scikit-learn", 2)])
def test_fit_a_chain(timed, side, target):
    X, y = np.arange(5000.0)[:, None], np.arange(5000) % 2
    model = KINDS[side](1, 1, 2, 1, bootstrap=False)
    timed("forest: fit one tree 5,000 levels deep", side, lambda: model.fit(X, y), rounds=2, target=target)
    assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("side", KINDS)
@pytest.mark.parametrize("rows", [1, 100_000])
def test_predict(timed, rows, side):
    X, y = simulated(rows, seed=1)
    model, X = fitted(side), np.float32(X)
    timed(
        f"forest: predict {rows:,} row{'s' * (rows > 1)}",
        side,
        lambda: model.predict(X),
        rounds=20 if rows == 1 else 2,
        target=None if side == "mscfast" else 2,
        note=lambda predicted: f"R² {r2_score(y, predicted):.3f}" if rows > 1 else "",
    )


@pytest.mark.parametrize("side", KINDS)
def test_importance(timed, side):
    job, (X, y), model = "forest: importance, 842 rows, 17 × 64 shuffles", held_out(), fitted(side)
    ours = partial(permutation_importance, fitted("mscfast"), X, y, rng=0, workers=1)
    if side == "mscfast":
        timed(job, side, ours)
        return
    if side == "oneDAL":
        drops = timed(job, side, lambda: stacked_importance(model, X, y, 16), rounds=1, scale=4, target=2)
    else:
        shuffle = partial(inspection.permutation_importance, model, X, y, n_repeats=8)
        drops = timed(job, side, shuffle, rounds=1, scale=8, target=200).importances_mean
    assert_allclose(drops, ours().importances_mean, atol=0.03)


@pytest.mark.parametrize("side", KINDS)
@pytest.mark.parametrize("feature", [0, 1, 2])
def test_partial_dependence(timed, feature, side):
    job, X, model = "forest: partial dependence, 842 rows, the 3 leading columns", held_out()[0], fitted(side)
    ours = partial(partial_dependence, fitted("mscfast"), X, feature, workers=1)
    grid, average = ours().grid, ours().average
    if side == "mscfast":
        timed(job, side, ours, case=feature)
        return
    if side == "oneDAL":
        curves = timed(
            job, side, lambda: stacked_curves(model, X, feature, grid), rounds=1, case=feature, target=2
        )
    else:
        options = {"method": "brute", "kind": "individual", "custom_values": {feature: grid}}
        brute = partial(inspection.partial_dependence, model, X, [feature], **options)
        curves = timed(job, side, brute, rounds=1, case=feature, target=100)["individual"][0]
    assert_allclose(curves.mean(axis=0), average, atol=2)


# job: (rows, columns, levels), trees, settings
EXPLAINED = {
    "20 deep trees, 17 columns": ((3364, 17, 101), 20, (1, 2, 6)),
    "100 trees with leaves of 40, 17 columns": ((3364, 17, 101), 100, (40, 2, 6)),
    "10 trees with leaves of 5, 45 columns": ((10_426, 45, None), 10, (5, 2, 15)),
}
SHAP_PEERS = {"shap": (shap_peers.shap_package, 10, 1e-9), "XGBoost": (shap_peers.xgboost, 2, 1e-3)}


@pytest.mark.parametrize("side", ["mscfast", *SHAP_PEERS])
@pytest.mark.parametrize("size", EXPLAINED)
def test_shap(timed, size, side):
    job, (shape, trees, setting) = f"forest: SHAP of 842 rows, {size}", EXPLAINED[size]
    model, X = forest(trees, *setting).fit(*parts(*shape)[:2]), np.float32(parts(*shape)[2][:842])
    ours = partial(shap_values, model, X, workers=1)
    if side == "mscfast":
        timed(job, side, ours)
        return
    adopt, target, tolerance = SHAP_PEERS[side]
    explain = adopt(model)
    explain(X[:1])
    assert_allclose(
        timed(job, side, lambda: explain(X), rounds=1, target=target), ours().values, atol=tolerance
    )


@pytest.mark.parametrize(("side", "threads"), [("mscfast", 2), ("one core", 1)])
@pytest.mark.parametrize("task", ["fit 100 trees on sliders", "fit on 10,426 × 45", "predict", "importance"])
def test_two_cores(timed, task, side, threads):
    (X, y), (X_test, y_test) = parts(3364, 17, 101)[:2], held_out()
    model = forest(100, 5, 2, 6, n_jobs=threads).fit(X, y)
    many = simulated(100_000, seed=1)[0]
    work = {
        "fit 100 trees on sliders": lambda: model.fit(X, y),
        "fit on 10,426 × 45": lambda: model.fit(*parts(10_426, 45, None)[:2]),
        "predict": lambda: model.predict(many),
        "importance": lambda: permutation_importance(model, X_test, y_test, rng=0, workers=threads),
    }[task]
    timed(f"forest, two cores: {task}", side, work, rounds=21, target=1.8 if threads == 1 else None)
