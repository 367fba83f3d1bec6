"""The linear model's random slopes: which ones it has, and what stands in for the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mscfast import mixed
from mscfast.studies.attributes.linear_models import LinearModels, with_t_tests

FEW_LEVELS = 5

_SLOPE_WORK = 4e7  # rows × slopes × fixed effects: a few seconds
_CROSSED_EFFECTS = 400  # the time of a fit grows with their cube
_MOST_SLOPES, _LEAST_SLOPES = 20, 3


def varying_within(models: LinearModels, role: str) -> list[str]:
    """Return the attributes that can have a slope for each level of a grouping."""
    if role not in models.terms or (role == "item" and models.design.case_of is not None):
        return []
    grouping = models.design.groupings[role]
    if len(grouping.labels) < FEW_LEVELS or len(grouping.codes) < 2.5 * len(grouping.labels):
        return []
    return [name for name in models.names if not grouping.is_constant(models.table[name].to_numpy())]


def _moment_variance(models: LinearModels, model: mixed.MixedModel, role: str, name: str) -> float:
    """Estimate how much the levels' slopes vary, from the pairs of residuals of a model without them."""
    codes, x = models.table[role].to_numpy(), models.table[name].to_numpy()
    x = x - (np.bincount(codes, x) / np.bincount(codes))[codes]
    found, per_variance = (
        np.square(np.bincount(codes, part)).sum() - np.square(part).sum()
        for part in (x * model.residuals.to_numpy(), x * x)
    )
    return max(0.0, float(found / per_variance)) if per_variance > 0 else 0.0


def choose_slopes(models: LinearModels, possible: Mapping[str, list[str]]) -> Mapping[str, list[str]]:
    """Give every possible slope if that is quick. Else leave out those that matter least."""
    groupings = max(1, sum(map(bool, possible.values())))
    affordable = _SLOPE_WORK / len(models.table) / len(models.names) / groupings
    most = int(np.clip(affordable, _LEAST_SLOPES, _MOST_SLOPES))
    if any(len(names) > most for names in possible.values()):
        size = models.fit({}).fixed["t"].abs()
        possible = {role: list(size[names].nlargest(most).index) for role, names in possible.items()}
    effects = {
        role: len(names) * len(models.design.groupings[role].labels)
        for role, names in possible.items()
        if names
    }
    if len(effects) > 1 and min(effects.values()) > _CROSSED_EFFECTS:
        # A slope that shows no variance here would be estimated at zero, where it changes nothing.
        by_rater = models.fit({"rater": possible["rater"]})
        return {
            "rater": [name for name in possible["rater"] if by_rater.variances[f"{name} | rater"] > 0],
            "item": [
                name for name in possible["item"] if _moment_variance(models, by_rater, "item", name) > 0
            ],
        }
    return possible


def fixed_effects(
    models: LinearModels, model: mixed.MixedModel, possible: Mapping[str, list[str]]
) -> pd.DataFrame:
    """Return the fixed effects, with their slopes' SDs. Slopes that the model lacks widen the errors."""
    fixed, spreads = model.fixed[["estimate", "std_error", "df"]], pd.DataFrame(index=model.fixed.index)
    for role, names in possible.items():
        if not names:
            continue
        fitted = model.variances.reindex([f"{name} | {role}" for name in names]).set_axis(names)
        lacking = fitted.index[fitted.isna()]
        moments = pd.Series([_moment_variance(models, model, role, name) for name in lacking], lacking, float)
        spreads[f"{role}_sd"] = fitted.fillna(moments) ** 0.5
        fixed = _widened(fixed, moments.reindex(fixed.index, fill_value=0), np.bincount(models.table[role]))
        if role == "rater":
            errors = pd.Series(np.diag(model.variances_covariance), model.variances.index) ** 0.5
            reach = ndtri((1 + models.confidence) / 2) * errors.rename(
                lambda term: term.removesuffix(" | rater")
            )
            for end, side in (("low", -1), ("high", 1)):
                spreads[f"rater_sd_{end}"] = (fitted.where(fitted > 0) + side * reach).clip(lower=0) ** 0.5
    inflation = pd.Series(np.linalg.inv(models.correlations).diagonal(), list(models.names))
    return with_t_tests(fixed, models.confidence).join(spreads).assign(vif=inflation)


def _widened(fixed: pd.DataFrame, variances: "pd.Series[float]", sizes: "np.ndarray") -> pd.DataFrame:
    """Add the variance of the mean of so many levels' slopes, with Satterthwaite's degrees of freedom."""
    levels = sizes.sum() ** 2 / np.square(sizes).sum()
    own, added = fixed["std_error"] ** 2, variances / levels
    df = (own + added) ** 2 / (own**2 / fixed["df"] + added**2 / max(1, levels - 1))
    return fixed.assign(std_error=(own + added) ** 0.5, df=df)
