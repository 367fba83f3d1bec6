"""The MSC rating protocol, for tables with a row for each trial."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mscfast.common.checks import whole_number
from mscfast.ratings.screen import screen_raters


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
