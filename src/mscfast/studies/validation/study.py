"""Running the five analyses."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import TypeVar

from mscfast import qip
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.runner import Progress
from mscfast.common.seeds import Seed, seed_key, stream
from mscfast.ratings import Scores, score_votes
from mscfast.studies.validation.balance import assess_balance
from mscfast.studies.validation.balanced import assess_balanced_sampling
from mscfast.studies.validation.correlations import assess_correlations, correlated
from mscfast.studies.validation.manipulations import assess_manipulations
from mscfast.studies.validation.properties import join_qips
from mscfast.studies.validation.result import Validation
from mscfast.studies.validation.sets import Comparison, load_set, samples_of
from mscfast.studies.validation.settings import Run, Settings, UnsupportedError
from mscfast.studies.validation.stereotypy import assess_stereotypy
from mscfast.tables import TableLike

_Analysis = TypeVar("_Analysis")


def validate_dataset(
    ratings: TableLike | Scores,
    qips: TableLike | None = None,
    *,
    images: StrPath | Iterable[StrPath] | None = None,
    manifest: TableLike | None = None,
    compare: Sequence[Comparison | TableLike | Scores] = (),
    name: str | None = None,
    simulated: bool = False,
    metrics: str | Iterable[str] | None = None,
    n_resamples: int = 10_000,
    confidence: float = 0.95,
    resample: str = "scenes",
    bins: int = 25,
    min_count: int = 50,
    per_bin: int | None = None,
    low_score: float | None = None,
    rng: Seed = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Validation:
    """Run the MSC paper's technical validation on a rated picture set.

    The analyses are balance, manipulations, correlations, balanced sampling and stereotypy. One that the data
    cannot support is left out with its reason.

    Parameters
    ----------
    ratings : path, DataFrame or Scores
        Votes or scores in any layout. To name columns or clean trials, pass `mscfast.ratings.score_votes`.
    qips : path or DataFrame, optional
        Image properties, as `mscfast.qip.read_qips` takes them.
    images : path or list of paths, optional
        A folder or zip archive to measure, in place of ``qips``.
    manifest : path or DataFrame, optional
        Each image's category and scene, where ``ratings`` does not give them.
    compare : list of Comparison, optional
        Other sets. A bare table of ratings is compared on balance alone.
    name : str, optional
        What the findings and figures call the set.
    simulated : bool
        Label the data as simulated wherever they show.
    metrics : list of str, optional
        Properties and families of them. The default is all but image size and aspect ratio.
    n_resamples, confidence
        Of each bootstrap. The intervals of a set's correlations hold jointly, by Bonferroni's correction.
    resample : {"scenes", "images"}
        Where scenes are known, an original and its edits are drawn together, unless this is ``"images"``.
    bins, min_count, per_bin
        As for `mscfast.stats.balanced_spearman`. The paper's own resampling is ``per_bin=150``.
    low_score : float, optional
        The highest score of an ugly original. The default is 40% up the scale: 2.5 for five categories.
    rng : int or numpy.random.Generator
        The same seed gives the same result at any number of workers.
    workers : int, optional
        Threads to use; by default every CPU.
    progress : callable, optional
        Called with the work done and its total: first in pictures, if any are measured, then in percent.

    References
    ----------
    Penacchio, Javed, Raducanu, Otazu and Parraga, "The Minimum Semantic Content (MSC) Dataset".

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> contrast, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> scores = pd.DataFrame({"image": range(300), "score": contrast + noise})
    >>> qips = pd.DataFrame({"image": range(300), "rms_contrast": contrast})
    >>> result = validate_dataset(scores, qips, simulated=True)
    >>> result.correlations.table["significant"].tolist()
    [True]
    """
    key = seed_key(rng)
    seed = (
        int(rng) if isinstance(rng, Integral) else key >> 12
    )  # a number that JSON keeps, and that repeats the run
    settings = Settings(n_resamples, confidence, resample, bins, min_count, per_bin, low_score, seed)
    if qips is not None and images is not None:
        raise InputError("Give qips or images, not both.")
    if manifest is not None:
        if isinstance(ratings, Scores):
            raise InputError("These ratings are already scored. Give the manifest to score_votes.")
        ratings = score_votes(ratings, manifest=manifest, workers=workers)
    chosen = None if metrics is None else metrics.split(",") if isinstance(metrics, str) else list(metrics)
    if not isinstance(compare, list | tuple):
        raise InputError("compare must be a list of sets, even if there is only one.")
    comparisons = [given if isinstance(given, Comparison) else Comparison(given) for given in compare]

    by_scene = resample == "scenes"
    main = load_set(Comparison(ratings, name=name), "Dataset", None, seed, by_scene, workers)
    scale = main.scores.span
    others = [
        load_set(
            given, f"Comparison {place}", scale, int(stream(seed, place).integers(2**52)), by_scene, workers
        )
        for place, given in enumerate(comparisons, 1)
    ]
    if images is not None:
        qips = qip.measure_many(images, chosen, workers=workers, progress=progress)
    if qips is not None:
        join_qips(main, qips, chosen, shared=False)
    for other, given in zip(others, comparisons, strict=True):
        if main.qips is not None and given.qips is not None:
            join_qips(other, given.qips, list(main.qips.columns), shared=True)

    samples = samples_of(main, others)
    run = Run(
        settings, workers, progress, [sample.n_measured for sample in (*correlated(samples), samples[0])]
    )
    skipped = {}

    def attempt(analysis: str, assess: Callable[[], _Analysis]) -> _Analysis | None:
        try:
            return assess()
        except UnsupportedError as reason:
            skipped[analysis] = str(reason)
            return None

    balance = assess_balance(samples, scale, run)
    manipulations = attempt("manipulations", lambda: assess_manipulations(main, confidence))
    plain = attempt("correlations", lambda: assess_correlations(samples, run))
    balanced = attempt("balanced_sampling", lambda: assess_balanced_sampling(samples, plain, scale, run))
    stereotypy = attempt("stereotypy", lambda: assess_stereotypy(samples[0], scale, low_score))
    run.finish()
    return Validation(
        balance, manipulations, plain, balanced, stereotypy, skipped, samples, scale, settings, simulated
    )
