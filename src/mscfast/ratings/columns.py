"""The names that scores are written under."""

METHODS = ("auto", "msc", "likelihood")
LAYOUTS = ("msc", "ava", "shares", "wide", "long", "scores")

FIT_COLUMNS = (
    "mu",
    "sigma",
    "objective",
    "iterations",
    "restarts",
    "converged",
    "bound",
    "method",
    "n_votes",
    "vote_mean",
    "vote_sd",
    "peak",
    "scale_low",
    "scale_high",
    "published_mu",
    "category",
    "scene",
    "notes",
)
"""Every column that ``mscfast fit`` can write after ``image``, in order."""
