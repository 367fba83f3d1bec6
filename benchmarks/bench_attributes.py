"""The attribute study, on the simulated table of 4,206 rows and 17 attributes."""

import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn import ensemble, inspection
from skopt import BayesSearchCV

from benchmarks.conftest import long_running
from mscfast.common.blas import single_blas
from mscfast.common.threads import as_worker
from mscfast.report.attributes import write_attribute_report
from mscfast.studies import explain_ratings, simulate_ratings
from mscfast.studies.attributes import nested
from mscfast.studies.attributes.presets import PRESETS

ROLES = {"response": "creativity", "rater": "rater", "item": "item", "factor": "style"}
ONE_SPLIT = "one outer split of the spee preset, 4,206 × 17"
PLANTED = {"complexity", "valence", "abstraction"}


@pytest.fixture
def analysis():
    """The replication's analysis: 3,365 rows to train on, and both permutation tests."""
    least = {"outer_splits": 1, "settings": 1, "fit_shuffles": 1, "plain_only": True}
    study = explain_ratings(simulate_ratings(), **ROLES, **least, split="rows", conditional_p=True)
    with single_blas(), as_worker():
        yield replace(study.analysis, effort=PRESETS["spee"])


@pytest.fixture
def search_seconds(monkeypatch):
    """Collects the time that each search takes apart from fitting and scoring forests."""
    seconds, search = [], nested.bayesian_search

    def clocked(loss, *space, **options):
        def unclocked(settings):
            seconds[-1] += time.perf_counter()
            value = loss(settings)
            seconds[-1] -= time.perf_counter()
            return value

        seconds.append(-time.perf_counter())
        found = search(unclocked, *space, **options)
        seconds[-1] += time.perf_counter()
        return found

    monkeypatch.setattr(nested, "bayesian_search", clocked)
    return seconds


def leaders(importances):
    return np.argsort(importances)[::-1][:6].tolist()


def our_split(analysis):
    outcome = nested.score_tuned(analysis, 0)
    grids = {column: np.arange(101.0) for column in leaders(outcome["importance"])}
    nested.dependence_curves(analysis, grids, (0, outcome["settings"]))
    return outcome


def scikit_learn_split(analysis):
    """The same steps on the same rows, as their documentation would have them."""
    x, y, effort, split = analysis.design.x, analysis.design.y, analysis.effort, analysis.outer_split(0)
    inner = analysis.inner_splits(0, split.train)
    search = BayesSearchCV(
        ensemble.RandomForestRegressor(random_state=0),
        analysis.learner.space(x.shape),
        n_iter=effort.settings,
        optimizer_kwargs={"n_initial_points": effort.random_settings},
        cv=[(split.train.searchsorted(one.train), split.train.searchsorted(one.test)) for one in inner],
        scoring="neg_mean_squared_error",
        random_state=0,
    ).fit(x[split.train], y[split.train])
    model, test, generator = search.best_estimator_, (x[split.test], y[split.test]), np.random.default_rng(0)
    for _ in range(effort.fit_shuffles):
        null = ensemble.RandomForestRegressor(**search.best_params_)
        null.fit(x[split.train], generator.permutation(y[split.train])).score(*test)
    drops = inspection.permutation_importance(model, *test, n_repeats=effort.shuffles).importances_mean
    for column in leaders(drops):
        inspection.partial_dependence(model, x[split.train], [column], method="brute")
    return {"settings": dict(search.best_params_), "r2": model.score(*test), "importance": drops}


def inner_error(analysis, settings):
    """What both searches minimise, under one engine and over seeds that neither has seen."""
    learner, y = analysis.learner, analysis.design.y
    table = learner.prepare(analysis.design.x)
    return np.mean(
        [
            (learner.predict(learner.fit(table, y, one.train, settings, seed), table, one.test) - y[one.test])
            ** 2
            for one in analysis.inner_splits(0, analysis.outer_split(0).train)
            for seed in range(1, 5)
        ]
    )


@long_running
@pytest.mark.filterwarnings("ignore:The objective has been evaluated")
@pytest.mark.parametrize("side", ["mscfast", "scikit-learn with BayesSearchCV"])
def test_one_outer_split(timed, analysis, search_seconds, side):
    def note(outcome):
        assert {analysis.predictors[column] for column in leaders(outcome["importance"])[:3]} == PLANTED
        error = inner_error(analysis, outcome["settings"])
        search = "".join(f"; the search itself takes {seconds:.2f} s" for seconds in search_seconds)
        return f"test R² {outcome['r2']:.3f}; its settings' inner squared error {error:.1f}{search}"

    ours = side == "mscfast"
    run = our_split if ours else scikit_learn_split
    timed(ONE_SPLIT, side, lambda: run(analysis), rounds=1, target=None if ours else 15, note=note)


def whole_study(preset, folder):
    study = explain_ratings(simulate_ratings(), **ROLES, preset=preset, workers=2)
    write_attribute_report(study, folder)
    assert set(study.importance.index[:3]) == PLANTED
    return f"R² {study.performance['r2']['plain']:.2f}; simulated data"


def test_quick_preset(timed, tmp_path):
    job = "attribute study, quick preset, all models and the report, two cores"
    timed(job, "mscfast", lambda: whole_study("quick", tmp_path), rounds=1, limit=60, note=str)


@long_running
def test_spee_preset(timed, tmp_path):
    job = "attribute study, spee preset, all models and the report, two cores"
    timed(job, "mscfast", lambda: whole_study("spee", tmp_path), rounds=1, note=str)
