"""Running the analyses of a validation."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from numbers import Integral
from os import PathLike
from typing import Any, TypeVar

import pandas as pd

from mscfast import qip
from mscfast.common.display import Omission
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.options import spelled
from mscfast.common.runner import Progress
from mscfast.common.seeds import Seed, seed_key, stream
from mscfast.data import picture_column
from mscfast.images.sources import find_pictures
from mscfast.ratings import RatingSource, Scores, score_votes
from mscfast.studies.agreement.study import TooFewRatingsError, reliability
from mscfast.studies.validation.balance import assess_balance
from mscfast.studies.validation.balanced import assess_balanced_sampling
from mscfast.studies.validation.correlations import assess_correlations, correlated
from mscfast.studies.validation.manipulations import assess_manipulations
from mscfast.studies.validation.options import ValidationOptions
from mscfast.studies.validation.properties import join_qips
from mscfast.studies.validation.result import Validation
from mscfast.studies.validation.run import Run, Scope, UnsupportedError
from mscfast.studies.validation.sets import Comparison, RatedSet, default_name, rated_set, samples_of
from mscfast.studies.validation.stereotypy import assess_stereotypy
from mscfast.tables import Table, TableLike, read_table

_Analysis = TypeVar("_Analysis")


def validate_dataset(
    ratings: RatingSource | Scores,
    qips: TableLike | None = None,
    *,
    images: StrPath | Iterable[StrPath] | None = None,
    compare: Sequence[Comparison | TableLike | Scores] = (),
    checkpoint: StrPath | None = None,
    rng: Seed = 0,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Validation:
    """Check a rated picture set: its reliability, its balance, its edits, and what goes with its scores.

    An analysis that the data cannot support is left out with its reason.

    Parameters
    ----------
    ratings : path, list of paths, DataFrame, Trials or Scores
        Ratings, counts of votes or scores, in any layout that `mscfast.ratings.score_votes` reads.
    qips : path or DataFrame, optional
        Image properties, as `mscfast.qip.read_qips` takes them.
    images : path or list of paths, optional
        A folder or zip archive to measure, in place of ``qips``.
    compare : list of Comparison, optional
        Other sets. A bare table of ratings is compared on balance alone.
    checkpoint : path, optional
        A file that keeps the measurements of ``images``, so that the same call again resumes.
    rng : int or numpy.random.Generator
        The same seed gives the same result at any number of workers.
    workers : int, optional
        Threads to use; by default every CPU.
    progress : callable, optional
        Called with the work done and its total: first in pictures, if any are measured, then in percent.
    **options
        The fields of `ValidationOptions`, such as ``name=``, ``by=``, ``metrics=``, ``confidence=`` and
        ``simulated=``; and those of `mscfast.ratings.score_votes` for ``ratings``, such as ``rater=``,
        ``screen=`` and ``manifest=``.

    Returns
    -------
    Validation

    Raises
    ------
    InputError
        If a table cannot be read or joined, or has fewer than 10 scored pictures.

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
    seed = int(rng) if isinstance(rng, Integral) else key >> 12  # which JSON keeps, and which repeats the run
    if isinstance(options.get("metrics"), str):
        options["metrics"] = options["metrics"].split(",")
    chosen = ValidationOptions.take(options)
    if qips is not None and images is not None:
        raise InputError(f"Give {spelled('qips')} or {spelled('images')}, not both.")
    if not isinstance(compare, list | tuple):
        raise InputError("compare must be a list of sets, even if there is only one.")
    comparisons = [given if isinstance(given, Comparison) else Comparison(given) for given in compare]
    folders = None if images is None else [images] if isinstance(images, str | PathLike) else list(images)

    table = _read_properties(qips)
    pictures = [source.name for source in find_pictures(folders).sources] if folders else _pictures_in(table)
    scores, by_scene = _scored(ratings, pictures, workers, options), chosen.resample == "scenes"
    main = rated_set(scores, chosen.name or default_name(scores, "Dataset"), scores.span, seed, by_scene)
    omitted = _add_reliability(main, chosen, chosen.by, workers)
    others = []
    for place, given in enumerate(comparisons, 1):
        theirs = _scored(given.ratings, None, workers, {})
        name = given.name or default_name(theirs, f"Comparison {place}")
        others.append(
            rated_set(theirs, name, scores.span, int(stream(seed, place).integers(2**52)), by_scene)
        )

    measured = None
    if folders:
        measured = qip.measure_many(
            folders, chosen.metrics, workers=workers, checkpoint=checkpoint, progress=progress
        )
        table = _read_properties(_readable(measured, main))
    if table is not None:
        join_qips(main, table, chosen.metrics, shared=False)
    for other, given in zip(others, comparisons, strict=True):
        if main.qips is not None and (own := _read_properties(given.qips)) is not None:
            join_qips(other, own, list(main.qips.columns), shared=True)
            _add_reliability(other, chosen, None, workers)  # for the ceiling of its correlations
    return _analyse(
        Scope(samples_of(main, others), scores.span, chosen), omitted, measured, workers, progress
    )


def _read_properties(source: TableLike | None) -> Table | None:
    return None if source is None else read_table(source, "the table of properties")


def _pictures_in(table: Table | None) -> list[str] | None:
    """Return the names by which to find the ratings' picture column, if this table plainly has some."""
    with suppress(InputError):
        return None if table is None else table.text(picture_column(table)).tolist()
    return None


def _scored(
    ratings: RatingSource | Scores, pictures: list[str] | None, workers: int | None, reading: dict[str, Any]
) -> Scores:
    if not isinstance(ratings, Scores):
        return score_votes(ratings, pictures=pictures, workers=workers, **reading)
    if given := [name for name, value in reading.items() if value is not None]:
        raise InputError(f"These ratings are already scored. Give {spelled(given[0])} to score_votes.")
    return ratings


def _readable(measured: pd.DataFrame, rated: RatedSet) -> pd.DataFrame:
    """Return the rows of the pictures that could be measured, and record the others."""
    failed = measured["error"] != ""
    if failed.all():
        raise InputError(f"No picture could be measured. {measured['error'].iloc[0]}")
    if failed.any():
        rated.omit("unreadable", count=int(failed.sum()), names=list(measured["image"][failed]))
    return measured[~failed]


def _add_reliability(
    rated: RatedSet, options: ValidationOptions, by: str | None, workers: int | None
) -> list[Omission]:
    """Give a set its reliability, or return why it has none."""
    try:
        rated.reliability = reliability(
            rated.scores,
            by=by,
            confidence=options.confidence,
            simulated=options.simulated,
            rng=rated.seed,
            workers=workers,
        )
    except TooFewRatingsError:
        if by is not None:
            raise
        ready = rated.scores.trials is None and rated.scores.counts is None
        return [Omission("reliability", "ready_scores" if ready else "few_ratings")]
    return []


def _analyse(
    scope: Scope,
    omitted: list[Omission],
    measured: pd.DataFrame | None,
    workers: int | None,
    progress: Progress | None,
) -> Validation:
    sizes = [sample.n_measured for sample in (*correlated(scope.samples), scope.samples[0])]
    run = Run(scope, workers, progress, sizes)

    def attempt(analysis: str, assess: Callable[[], _Analysis]) -> _Analysis | None:
        try:
            return assess()
        except UnsupportedError as declined:
            omitted.append(Omission(analysis, declined.reason, declined.details))
            return None

    balance = assess_balance(run)
    manipulations = attempt("manipulations", lambda: assess_manipulations(scope))
    plain = attempt("correlations", lambda: assess_correlations(run))
    balanced = attempt("balanced_sampling", lambda: assess_balanced_sampling(plain, run))
    stereotypy = attempt("stereotypy", lambda: assess_stereotypy(scope))
    run.finish()
    return Validation(scope, balance, manipulations, plain, balanced, stereotypy, tuple(omitted), measured)
