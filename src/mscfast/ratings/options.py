"""The options of the rating protocol and of scoring. Importing this loads no NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mscfast.common.errors import InputError
from mscfast.common.options import Options, option, spelled

FIT_METHODS = ("auto", "msc", "likelihood")
METHODS = (*FIT_METHODS, "mean")


@dataclass(frozen=True, kw_only=True)
class Protocol(Options):
    """Steps that clean a table of trials, run in this order. None is on by default.

    Parameters
    ----------
    attention_passed : str or list of str
        What a passed attention check looks like, as conditions such as ``"check=TRUE"``. Without
        ``attention_trials``, each condition is one check, which a rater fails if any filled cell does.
    attention_trials : str or list of str
        Conditions that pick the rows which are checks, such as ``"image=catch.jpg"``. They are no ratings.
    attention_failures : int
        Drop raters who fail more checks than this.
    drop_first : int
        Drop this many training trials from the start of each rater's session.
    min_rt, max_rt : float
        Drop trials that were answered faster or slower, in the units of the column ``rt``.
    keep_last : bool
        Where a rater answered a picture more than once, keep the last answer.
    min_ratings : int
        Drop raters who have fewer ratings than this left.
    screen : bool
        Drop the raters whom `screen_raters` finds constant or random.

    Examples
    --------
    The protocol of the MSC set (Penacchio et al.):

    >>> msc = Protocol(drop_first=10, keep_last=True, min_ratings=14, screen=True)
    """

    attention_passed: Sequence[str] = option(
        (), str, "Drop raters whose attention check does not meet this.", repeat=True, metavar="COL=VALUE"
    )
    attention_trials: Sequence[str] = option(
        (), str, "The rows that are attention checks, and no ratings.", repeat=True, metavar="COL=VALUE"
    )
    attention_failures: int = option(0, int, "Keep raters who fail at most N checks.", metavar="N")
    drop_first: int = option(0, int, "Drop each rater's first N trials.", metavar="N")
    min_rt: float | None = option(None, float, "Drop faster trials, in the file's units.", metavar="TIME")
    max_rt: float | None = option(None, float, "Drop slower trials, in the file's units.", metavar="TIME")
    rt: str | None = option(None, str, "The response time.  [default: found]", metavar="COL")
    keep_last: bool = option(False, bool, "Keep only a rater's last answer to a picture.")
    min_ratings: int = option(0, int, "Drop raters with fewer ratings.", metavar="N")
    screen: bool = option(False, bool, "Drop raters who never vary or who answer at random.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.attention_trials or self.attention_failures) and not self.attention_passed:
            raise InputError(f"Say what a passed check looks like, with {spelled('attention_passed')}.")


@dataclass(frozen=True, kw_only=True)
class Scoring(Options):
    """The options of `score_votes` beside its layout and protocol."""

    method: str = option(
        "auto",
        str,
        "How to score: auto is msc for five categories with 80 votes a picture, and otherwise mean.",
        choices=METHODS,
    )
    manifest: Path | None = option(None, Path, "Categories and scenes, from `mscfast augment`.")
