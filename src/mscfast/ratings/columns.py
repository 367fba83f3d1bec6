"""The names that scores are written under. It imports no NumPy, so that the commands' help stays quick."""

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

CATEGORIES = ("original", "beautified", "uglified", "auto-uglified")
UNKNOWN = "unknown"
