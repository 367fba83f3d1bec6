"""Finding raters who never vary or who answer at random."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mscfast.common.checks import Floats, Indices, float_array
from mscfast.common.errors import InputError

LEAST_TO_JUDGE = 10

_ABOVE_CHANCE = 2.326  # one-sided 1%
_BELOW_TYPICAL = 1.960  # one-sided 2.5%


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
