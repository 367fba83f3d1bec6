"""How often a mixed model finds an effect that is not there, and one that is, when raters' slopes differ.

Each simulated study has 30 raters, who each see 80% of 40 pictures. Four predictors have slopes that differ
by rater. Two vary from trial to trial and two belong to the picture. One of each pair has no mean effect.
"""

import sys

import numpy as np
import pandas as pd

from mscfast.mixed import fit_mixed

EFFECTS = {"null": 0, "picture_null": 0, "real": 0.2, "picture_real": 0.3}
FIXED = " + ".join(EFFECTS)
MODELS = {
    "intercepts": (f"y ~ {FIXED} + (1 | rater) + (1 | item)", "gaussian"),
    "slopes": (f"y ~ {FIXED} + ({FIXED} | rater) + (1 | item)", "gaussian"),
    "slopes, probit": (f"answer ~ {FIXED} + ({FIXED} || rater) + (1 | item)", "probit"),
}


def simulate(seed, n_raters=30, n_items=40):
    """The SD of the raters' slopes is 0.1, 0.2 or 0.3, in turn. That of the noise is 1."""
    rng = np.random.default_rng(seed)
    rater, item = np.divmod(np.flatnonzero(rng.random(n_raters * n_items) < 0.8), n_items)
    table = pd.DataFrame({"rater": rater, "item": item})
    y = rng.normal(0, 0.6, n_raters)[rater] + rng.normal(0, 0.5, n_items)[item] + rng.normal(size=len(item))
    for name, effect in EFFECTS.items():
        table[name] = rng.normal(size=n_items)[item] if "picture" in name else rng.normal(size=len(item))
        y += rng.normal(effect, 0.1 * (1 + seed % 3), n_raters)[rater] * table[name].to_numpy()
    return table.assign(y=y, answer=np.digitize(y, [-1.8, -1, -0.3, 0.3, 1, 1.8]))


def rates(model, count):
    formula, family = MODELS[model]
    fits = (fit_mixed(simulate(seed), formula, family=family) for seed in range(count))
    return pd.concat([fit.fixed["p_value"][list(EFFECTS)] < 0.05 for fit in fits], axis=1).mean(axis=1)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    for model in MODELS:
        print(model, (100 * rates(model, count)).round(1).to_dict(), flush=True)
