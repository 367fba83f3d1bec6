"""How often the 95% intervals of `mscfast.stats` hold the true value, on simulated data.

Run: python -m benchmarks.simulations.interval_coverage [correlations | balance]
"""

import sys
from functools import cache

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.special import ndtr
from scipy.stats import beta, variation

from mscfast.reference.resampling import spearman
from mscfast.stats import balanced_spearman, bootstrap_balance, bootstrap_spearman, usable_range

SIMULATIONS, RESAMPLES, BINS = 2000, 1000, 25
PEARSON, SCENE_SHARE, IMAGES_IN_A_SCENE = 0.4, 0.7, 2
SCALE = (-4, 4)
# Each is the parameter of a symmetric beta distribution over the scale.
SHAPES = {"uniform": 1, "nearly uniform": 1.1, "rounded": 1.5, "bell": 4}


def pairs(rng, n):
    x, noise = rng.normal(size=(2, n))
    return np.array([x, PEARSON * x + np.sqrt(1 - PEARSON**2) * noise])


def images(rng, n, shared):
    """Return a property, a score and the scenes. `shared` is the part of the variance between scenes."""
    scene = rng.integers(n // IMAGES_IN_A_SCENE, size=n)
    x, y = np.sqrt(shared) * pairs(rng, n)[:, scene] + np.sqrt(1 - shared) * pairs(rng, n)
    return x, y.clip(*SCALE), scene


@cache
def true_balanced(low, high):
    x, y = pairs(np.random.default_rng(0), 3_000_000)
    inside = (low <= y) & (y < high)
    bins = ((y[inside] - low) * BINS / np.ptp(SCALE)).astype(int)
    return spearman(x[inside, None], y[inside], bins)[0]


def covers(result, truth):
    return (result.low <= truth) & (truth <= result.high)


def correlation_trial(rng, balanced, n, shared, by_scene):
    x, y, scene = images(rng, n, shared)
    options = {"groups": scene if by_scene else None, "n_resamples": RESAMPLES, "rng": rng, "workers": 1}
    if not balanced:
        return covers(bootstrap_spearman(x, y, **options), 6 / np.pi * np.arcsin(PEARSON / 2))
    run = usable_range(y, 50, bins=BINS, scale=SCALE).iloc[0]
    return covers(
        balanced_spearman(x, y, bins=BINS, scale=SCALE, **options), true_balanced(run.low, run.high)
    )


def balance_trial(rng, shape, n, shared):
    shares = np.diff(beta.cdf(np.linspace(0, 1, BINS + 1), shape, shape))
    truth = [variation(shares), jensenshannon(shares, np.ones(BINS), base=2) ** 2] if shape != 1 else [0, 0]
    _, y, scene = images(rng, n, shared)
    scores = np.interp(ndtr(y), np.append(0, shares.cumsum()), np.linspace(0, 1, BINS + 1))
    options = {"groups": scene if shared else None, "n_resamples": RESAMPLES, "rng": rng, "workers": 1}
    return covers(bootstrap_balance(scores, bins=BINS, scale=(0, 1), **options), np.array(truth))


def show(label, trial, *settings):
    rng = np.random.default_rng(list(label.encode()))
    coverage = np.mean([trial(rng, *settings) for _ in range(SIMULATIONS)], axis=0)
    print(f"{label}: {', '.join(f'{share:.1%}' for share in coverage)}", flush=True)


def correlations():
    for name, balanced, n in [("plain", False, 1000), ("balanced", True, 3000)]:
        show(f"{name}, {n} independent images", correlation_trial, balanced, n, 0, False)
        show(
            f"{name}, {n} images in scenes, scenes resampled",
            correlation_trial,
            balanced,
            n,
            SCENE_SHARE,
            True,
        )
        show(
            f"{name}, {n} images in scenes, images resampled",
            correlation_trial,
            balanced,
            n,
            SCENE_SHARE,
            False,
        )


def balance():
    print("coefficient of variation, divergence")
    for n in (143, 379, 5000):
        for name, shape in SHAPES.items():
            show(f"{name}, {n} images", balance_trial, shape, n, 0)
    show("nearly uniform, 10426 images", balance_trial, SHAPES["nearly uniform"], 10_426, 0)
    show("rounded, 5000 images in scenes", balance_trial, SHAPES["rounded"], 5000, SCENE_SHARE)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["correlations", "balance"]:
        {"correlations": correlations, "balance": balance}[part]()
