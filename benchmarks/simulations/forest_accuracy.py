"""The forest's test R² beside scikit-learn's, on the same splits, averaged over seeds.

Run: python -m benchmarks.simulations.forest_accuracy. The real tables need MSCFAST_TEST_DATA.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.model_selection import train_test_split

from mscfast import forest
from mscfast.qip import read_qips
from tests.forest.tables import simulated

SEEDS = 10
SETTINGS = {"min_samples_leaf": 5, "max_features": 1 / 3, "n_jobs": -1}


def tables():
    yield "simulated sliders", *simulated(4206)
    if not (folder := os.environ.get("MSCFAST_TEST_DATA")):
        return
    for name in "philosophy", "psychology":
        ratings = pd.read_csv(Path(folder, "ratings", f"brielmann2021_{name}.csv")).loc[:, "beauty":].dropna()
        yield f"Brielmann, {name}", ratings.drop(columns="beauty"), ratings["beauty"]
    qips = read_qips(Path(folder, "msc", "qips_early_toolbox.csv")).dropna()
    yield "MSC, anisotropy from the other properties", qips.drop(columns="anisotropy"), qips["anisotropy"]


def scores(X, y, seed):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=seed)
    models = (module.RandomForestRegressor(random_state=seed, **SETTINGS) for module in (forest, ensemble))
    return [model.fit(X_train, y_train).score(X_test, y_test) for model in models]


if __name__ == "__main__":
    for name, X, y in tables():
        ours, theirs = np.mean([scores(X, y, seed) for seed in range(SEEDS)], axis=0)
        print(f"{name}: mscfast {ours:.4f}, scikit-learn {theirs:.4f}", flush=True)
