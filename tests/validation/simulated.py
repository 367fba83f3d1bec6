"""Simulated picture sets with the structure of the MSC set."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from mscfast.qip import COLUMNS

METRICS = [column.name for column in COLUMNS if column.family != "size"]
MSC_COUNTS = {"original": 5684, "beautified": 919, "uglified": 872, "auto-uglified": 2951}

_SHIFTS = {"original": 0, "beautified": 0.3, "uglified": -1.8, "auto-uglified": -1.4}


def simulated_set(counts, metrics=45, categories=5, seed=0):
    """Return votes and properties. An edit shifts its scene's beauty, and shares its noise.

    The first property rises with beauty among the originals, but edits raise it as they lower beauty.
    """
    rng = np.random.default_rng(seed)
    originals = counts["original"]
    category = np.repeat(list(counts), list(counts.values()))
    scene = np.concatenate([np.arange(originals), rng.permutation(originals)])[: len(category)]
    shift = pd.Series(category).map(_SHIFTS).to_numpy()
    beauty = rng.normal(3.6, 0.8, originals)[scene] + shift + rng.normal(0, 0.3, len(scene))
    edges = np.linspace(0.5, 5.5, categories + 1)
    shares = np.diff(ndtr((edges - beauty.clip(0, 6)[:, None]) / 1.1))
    votes = pd.DataFrame(
        rng.multinomial(100, shares / shares.sum(axis=1, keepdims=True)),
        columns=[f"votes_{k + 1}" for k in range(categories)],
    )
    names = [f"{row}.jpg" for row in range(len(scene))]
    values = rng.normal(size=(originals, metrics))[scene] + rng.normal(0, 0.5, (len(scene), metrics))
    values += np.outer(beauty, np.linspace(0.5, -0.5, metrics)) + np.outer(shift, rng.normal(0, 0.3, metrics))
    values[:, 0] -= 2 * shift
    qips = pd.DataFrame(values, columns=METRICS[:metrics])
    return votes.assign(image=names, category=category, scene=scene), qips.assign(image=names)
