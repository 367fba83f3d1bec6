"""The mixed forest's variances on simulated tables, and its R² for known raters beside a plain forest's.

Run: python -m benchmarks.simulations.mixed_forest
"""

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from mscfast.forest import RandomForestRegressor
from mscfast.mixed import MixedForestRegressor

RATERS, ITEMS, TABLES = 78, 54, 30


def simulate(rng):
    """Return attributes, response, labels and planted effects. Variances: rater 1, item 0.5, residual 1."""
    rater, item = np.divmod(np.arange(RATERS * ITEMS), ITEMS)
    effects = {"rater": rng.normal(size=RATERS), "item": rng.normal(0, 0.5**0.5, ITEMS)}
    x = rng.normal(size=(len(rater), 6)) + 0.5 * rng.normal(size=(ITEMS, 6))[item]
    signal = 2 * (x[:, 0] > 0) + np.abs(x[:, 1])
    y = signal + effects["rater"][rater] + effects["item"][item] + rng.normal(size=len(rater))
    return x, y, pd.DataFrame({"rater": rater, "item": item}), effects


def trial(seed):
    rng = np.random.default_rng(seed)
    x, y, groups, _ = simulate(rng)
    train = rng.random(len(y)) < 0.8
    mixed = MixedForestRegressor(random_state=seed).fit(x[train], y[train], groups[train])
    plain = RandomForestRegressor(min_samples_leaf=5, random_state=seed).fit(x[train], y[train])
    return {
        **mixed.variances_,
        "rounds": mixed.n_iter_,
        "mixed R²": r2_score(y[~train], mixed.predict(x[~train], groups[~train])),
        "plain R²": plain.score(x[~train], y[~train]),
    }


if __name__ == "__main__":
    print(pd.DataFrame(map(trial, range(TABLES))).agg(["mean", "std"]).round(3))
