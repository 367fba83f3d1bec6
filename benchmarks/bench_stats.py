"""The resampling loops, on simulated columns."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import pytest
import scipy.stats

from benchmarks.processes import peak_bytes
from mscfast import stats
from mscfast.common.blas import single_blas
from mscfast.common.seeds import seed_key
from mscfast.reference import resampling as reference

MSC = 10_426, 45
RESAMPLES = 10_000
KEY = seed_key(1)
EDGES = np.linspace(1, 5, 26)
BOOTSTRAP = """
import numpy, mscfast.stats
x = numpy.random.default_rng(0).normal(size=(10_426, 46))
mscfast.stats.bootstrap_spearman(x[:, 1:], x[:, 0], workers=1)
"""


@cache
def table(rows, columns, levels=None):
    """Return columns and evenly spread scores, rounded to a few levels if that is asked for."""
    rng = np.random.default_rng(0)
    y = rng.uniform(1, 5, rows)
    x = rng.normal(size=(rows, columns)) + np.outer(y, np.linspace(-1, 1, columns))
    return (np.round(x * levels / 8), np.round(y)) if levels else (x, y)


@pytest.fixture(autouse=True)
def _one_core():
    with single_blas():
        yield


def loops(x, y):
    """Return each loop as (ours, its NumPy twin, drawing one resample's random numbers with NumPy)."""
    n, rng, bins = len(y), np.random.default_rng(0), np.digitize(y, EDGES[1:-1])
    rows, shuffle = partial(rng.integers, n, size=n), partial(rng.permutation, n)
    a, b = x[: n // 3], x[n // 3 :]
    return {
        "Spearman bootstrap": (
            partial(stats.bootstrap_spearman, x, y),
            partial(reference.bootstrap_spearman, x, y, KEY),
            rows,
        ),
        "balanced bootstrap": (
            partial(stats.balanced_spearman, x, y, scale=(1, 5)),
            partial(reference.bootstrap_spearman, x, y, KEY, bins=bins),
            rows,
        ),
        **{
            f"balanced, {per_bin} a bin": (
                partial(stats.balanced_spearman, x, y, scale=(1, 5), per_bin=per_bin),
                partial(reference.subsample_spearman, x, y, KEY, bins=bins, per_bin=per_bin),
                partial(rng.integers, n // 25, size=25 * per_bin),
            )
            for per_bin in (150, 50)
        },
        "balance bootstrap": (
            partial(stats.bootstrap_balance, y, scale=(1, 5)),
            partial(reference.bootstrap_balance, y, EDGES, KEY),
            rows,
        ),
        "Spearman permutations": (
            partial(stats.permutation_spearman, x, y),
            partial(reference.permutation_spearman, x, y, KEY),
            shuffle,
        ),
        "two-sample permutations": (
            partial(stats.permutation_two_sample, a, b),
            partial(reference.permutation_mean_difference, a, b, KEY),
            shuffle,
        ),
    }


def time_ours(timed, job, ours, resamples=RESAMPLES, **options):
    timed(job, "mscfast", lambda: ours(n_resamples=resamples, rng=1, workers=1), rounds=3, **options)


def time_twin(timed, job, ours, twin, part, resamples=RESAMPLES, **options):
    drawn = timed(job, "NumPy loop", lambda: twin(part), rounds=1, scale=resamples / part, **options)
    np.testing.assert_allclose(ours(n_resamples=part, rng=1).distribution, drawn, atol=1e-6)


def peak_memory():
    megabytes = peak_bytes(sys.executable, "-c", BOOTSTRAP) / 1e6
    assert megabytes < 300
    return f"{megabytes:.0f} MB for the process, of at most 300"


# A loop with next to no arithmetic is held to twice the cost of its draws, and any other to its NumPy twin.
TARGETS = {
    "Spearman bootstrap": (250, None),
    "balanced bootstrap": (100, None),
    "balanced, 150 a bin": (100, None),  # the paper's
    "balanced, 50 a bin": (100, None),
    "balance bootstrap": (None, 0.5),
    "Spearman permutations": (100, None),
    "two-sample permutations": (None, 0.5),
}


@pytest.mark.parametrize("side", ["mscfast", "twin", "draws"])
@pytest.mark.parametrize("loop", TARGETS)
def test_msc_size(timed, loop, side):
    job = f"{loop}, 10,426 × {1 if loop == 'balance bootstrap' else 45}, 10,000 resamples"
    ours, twin, draw = loops(*table(*MSC))[loop]
    over_twin, over_draws = TARGETS[loop]
    if side == "mscfast":
        time_ours(timed, job, ours, note=peak_memory() if loop == "Spearman bootstrap" else "")
    elif side == "twin":
        time_twin(timed, job, ours, twin, 50 if over_draws is None else 500, target=over_twin)
    else:
        timed(
            job, "NumPy's draws alone", lambda: [draw()[0] for _ in range(1000)], scale=10, target=over_draws
        )


UNTUNED = {
    "50 × 3": ((50, 3), RESAMPLES, 1000),
    "1,009 × 7, heavy ties": ((1009, 7, 5), RESAMPLES, 200),
    "255,000 × 45": ((255_000, 45), 320, 2),
}


@pytest.mark.parametrize("side", ["mscfast", "twin"])
@pytest.mark.parametrize("size", UNTUNED)
@pytest.mark.parametrize("loop", ["Spearman bootstrap", "Spearman permutations", "two-sample permutations"])
def test_other_sizes(timed, loop, size, side):
    shape, resamples, part = UNTUNED[size]
    job = f"{loop}, {size}, {resamples:,} resamples"
    ours, twin, _ = loops(*table(*shape))[loop]
    if side == "mscfast":
        time_ours(timed, job, ours, resamples)
    else:
        time_twin(timed, job, ours, twin, part, resamples, target=2)


def test_small_table_by_scipy(timed):
    """On few rows, SciPy's batches beat a loop."""
    x, y = table(50, 3)

    def rho(a, b, axis):
        return scipy.stats.pearsonr(
            *(scipy.stats.rankdata(v, axis=axis) for v in (a, b)), axis=axis
        ).statistic

    theirs = timed(
        "Spearman bootstrap, 50 × 3, 10,000 resamples",
        "scipy.stats.bootstrap",
        lambda: scipy.stats.bootstrap(
            (x.T, np.tile(y, (3, 1))), rho, axis=1, paired=True, n_resamples=RESAMPLES, method="percentile"
        ),
        target=2,
    )
    ours = stats.bootstrap_spearman(x, y, bonferroni=False, rng=1)
    np.testing.assert_allclose([ours.low, ours.high], theirs.confidence_interval, atol=0.03)


@pytest.mark.parametrize(("side", "workers"), [("mscfast", 2), ("one core", 1)])
def test_two_cores(timed, side, workers):
    timed(
        "Spearman bootstrap, 10,426 × 45, two cores",
        side,
        lambda: stats.bootstrap_spearman(*table(*MSC), rng=1, workers=workers),
        target=1.8 if workers == 1 else None,
    )


@pytest.mark.parametrize(("side", "threads"), [("mscfast", 2), ("one core", 1)])
def test_two_python_threads(timed, side, threads):
    def call(seed):
        return stats.bootstrap_spearman(*table(*MSC), n_resamples=2000, rng=seed, workers=1)

    with ThreadPoolExecutor(threads) as pool:
        job = "four Spearman bootstraps, two Python threads"
        timed(job, side, lambda: list(pool.map(call, range(4))), target=1.8 if threads == 1 else None)
