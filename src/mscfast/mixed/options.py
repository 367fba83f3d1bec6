"""The options of a mixed model, for `fit_mixed` and the command alike."""

from dataclasses import dataclass

from mscfast.common.options import Options, option

CONTRASTS = ("treatment", "sum")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """How a model is fitted."""

    family: str = option(
        "gaussian",
        str,
        "A linear model, or a cumulative link model for ordered or binary answers.",
        choices=("gaussian", "probit", "logit"),
    )
    reml: bool = option(
        True, bool, "Maximise the restricted likelihood of a linear model, or else the full one."
    )
    confidence: float = option(0.95, float, "The coverage of intervals.", range=(0.5, 0.9999))
    exact: bool | None = option(
        None, bool, "Fit a large crossed design exactly, however long that takes, and not iteratively."
    )
