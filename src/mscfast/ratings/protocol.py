"""The MSC rating protocol, for tables with a row for each trial."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mscfast.common.checks import Floats, Indices, float_array, whole_number
from mscfast.common.errors import InputError

LEAST_TO_JUDGE = 10

_ABOVE_CHANCE = 2.326  # one-sided 1%
_BELOW_TYPICAL = 1.960  # one-sided 2.5%


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """Steps that clean a long table, run in this order. None is on by default.

    Parameters
    ----------
    drop_first : int
        Drop this many training trials from the start of each rater's session.
    keep_last : bool
        Where a rater answered an image more than once, keep the last answer.
    min_ratings : int
        Drop raters who have fewer ratings than this left.
    screen : bool
        Drop the raters whom `screen_raters` finds constant or random.

    Examples
    --------
    The protocol of the MSC set (Penacchio et al.):

    >>> msc = Protocol(drop_first=10, keep_last=True, min_ratings=14, screen=True)
    """

    drop_first: int = 0
    keep_last: bool = False
    min_ratings: int = 0
    screen: bool = False

    def __post_init__(self) -> None:
        whole_number("drop_first", self.drop_first, 0)
        whole_number("min_ratings", self.min_ratings, 0)

    def apply(self, trials: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the trials that are kept, and a table of what each step removed.

        ``trials`` has the columns ``rater``, ``image`` and ``rating``, and is in the order of presentation.
        An unanswered trial counts as a training trial, and is dropped after those.
        The second table has a row for each step and rater: ``step``, ``rater``, ``ratings``, and
        ``excluded``, which says that the rater has none left.
        """
        codes, raters = pd.factorize(trials["rater"], use_na_sentinel=False)
        trials = trials.assign(rater=codes)  # grouping by number is many times quicker than by name
        log = []

        def without(step: str, unwanted: "pd.Series[bool]") -> pd.DataFrame:
            kept = trials[~unwanted]
            who, lost = np.unique(trials["rater"][unwanted], return_counts=True)
            gone = ~np.isin(who, kept["rater"])
            log.append(pd.DataFrame({"step": step, "rater": raters[who], "ratings": lost, "excluded": gone}))
            return kept

        if self.drop_first:
            trials = without("training trial", trials.groupby("rater").cumcount() < self.drop_first)
        trials = without("unanswered", trials["rating"].isna())
        if self.keep_last:
            trials = without("answered again", trials.duplicated(["rater", "image"], keep="last"))
        if self.min_ratings:
            made = trials.groupby("rater")["rating"].transform("size")
            trials = without("too few ratings", made < self.min_ratings)
        if self.screen:
            verdicts = screen_raters(trials["rater"], trials["image"], trials["rating"])["verdict"]
            for verdict in ("constant", "random"):
                trials = without(
                    f"{verdict} rater", trials["rater"].isin(verdicts.index[verdicts == verdict])
                )
        return trials.assign(rater=raters[trials["rater"].to_numpy()]), pd.concat(log, ignore_index=True)


def screen_raters(rater: ArrayLike, image: ArrayLike, rating: ArrayLike) -> pd.DataFrame:
    """Find raters who never vary or who answer at random.

    A rater's agreement is the correlation of their ratings with the mean that the others gave the same
    images. On Fisher's z, a rater is *random* if that is both significantly below the median rater's
    (one-sided 2.5%) and not significantly different from zero (1% a side). Someone who consistently
    disagrees with the others is therefore kept. Raters with fewer than 10 images to go by are not judged.

    Parameters
    ----------
    rater, image, rating : array_like
        One entry for each trial. Unanswered trials (NaN) are passed over.

    Returns
    -------
    pandas.DataFrame
        By rater: ``ratings``, ``agreement``, and ``verdict``: kept, constant, random or not judged.

    Examples
    --------
    >>> screen_raters(["a"] * 10, range(10), [3] * 10)["verdict"].tolist()
    ['constant']
    """
    columns = {
        "rater": np.asarray(rater),
        "image": np.asarray(image),
        "rating": float_array("rating", rating),
    }
    if len({column.shape for column in columns.values()}) > 1:
        raise InputError("rater, image and rating must each have one entry for every trial.")
    trials = pd.DataFrame(columns).dropna()
    spread = trials.groupby("rater")["rating"].agg(["size", "min", "max"])
    constant = ((spread["min"] == spread["max"]) & (spread["size"] >= LEAST_TO_JUDGE)).to_numpy()

    # Repeated answers to one image are not independent evidence, so they count as one.
    answers = trials.groupby(["rater", "image"], as_index=False).mean()
    who = spread.index.get_indexer(pd.Index(answers["rater"]))
    varied = ~constant[who]
    what = pd.factorize(answers["image"])[0]
    agreement, shared = _agreement(
        who[varied], what[varied], answers["rating"].to_numpy()[varied], len(spread)
    )

    judged = (shared >= LEAST_TO_JUDGE) & np.isfinite(agreement)
    random = np.zeros(len(spread), bool)
    if judged.any():
        z, precision = np.arctanh(agreement[judged].clip(-0.9999, 0.9999)), np.sqrt(shared[judged] - 3)
        like_chance = np.abs(z) * precision < _ABOVE_CHANCE
        random[judged] = like_chance & ((np.median(z) - z) * precision > _BELOW_TYPICAL)
    verdict = np.select([constant, random, judged], ["constant", "random", "kept"], "not judged")
    return pd.DataFrame({"ratings": spread["size"], "agreement": agreement, "verdict": verdict})


def _agreement(who: Indices, what: Indices, rating: Floats, raters: int) -> tuple[Floats, NDArray[np.intp]]:
    """Correlate each rater with the others' means, and count the images that they share with any other."""
    others = np.bincount(what)[what] - 1
    shared = others > 0
    consensus = (np.bincount(what, rating)[what] - rating)[shared] / others[shared]
    who, rating = who[shared], rating[shared]
    count = np.bincount(who, minlength=raters)
    own, theirs = (values - np.bincount(who, values)[who] / count[who] for values in (rating, consensus))
    product, *squares = (np.bincount(who, values, raters) for values in (own * theirs, own**2, theirs**2))
    with np.errstate(invalid="ignore", divide="ignore"):
        return product / np.sqrt(squares[0] * squares[1]), count
