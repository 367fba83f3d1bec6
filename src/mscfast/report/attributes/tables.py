"""The report's tables: in full for the CSV files, and rounded for the page."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mscfast.report.attributes.model_figures import p_cell
from mscfast.report.page import TableBlock
from mscfast.studies.attributes.linear import LinearResult
from mscfast.studies.attributes.pooling import ModelResult
from mscfast.studies.attributes.result import AttributeStudy

_HEADINGS = {
    "sd": "SD",
    "q25": "lower quartile",
    "q75": "upper quartile",
    "p_value": "p",
    "p_holm": "p (Holm)",
    "r2_p": "p of R²",
    "mae_p": "p of MAE",
    "std_error": "standard error",
    "estimate_without_item": "estimate without item",
    "variance_without_item": "variance without item",
    "value_without_item": "value without item",
}
_MEASURES = {
    "r2_marginal": "marginal R²",
    "r2_conditional": "conditional R²",
    "icc_unadjusted": "unadjusted ICC",
    "icc_adjusted": "adjusted ICC",
    "log_likelihood": "REML log-likelihood",
}


def _decimals(size: float) -> int:
    """Return how many decimals give a number of this size three digits."""
    return max(0, 2 - int(np.floor(np.log10(size)))) if size > 0 else 2


def _shown(frame: pd.DataFrame, decimals: int) -> pd.DataFrame:
    """Round every column alike, so that the points line up, and leave out the empty ones."""
    shown = frame.dropna(axis=1, how="all")
    for column in shown.select_dtypes("float"):
        is_p = column in ("p_value", "p_holm", "r2_p", "mae_p")
        write = p_cell if is_p else f"{{:z,.{2 if column == 't' else decimals}f}}".format
        shown[column] = shown[column].map(write, na_action="ignore")
    return shown.rename(columns=_HEADINGS)


def _scope(model: ModelResult) -> str:
    conditional = model.inference.given and model.inference.caveat
    return f" The p-values are {model.inference.scope}." if conditional else ""


def performance(study: AttributeStudy, keys: Sequence[str], name: str) -> TableBlock:
    """Return the scores of some of the models."""
    models = [study.models[key] for key in keys]
    frame = study.performance.loc[list(keys)].reset_index(drop=True)
    frame.insert(0, "model", [model.name for model in models])
    frame.insert(1, "tested_on", [model.generalises_to for model in models])
    shown = frame[["model"]].copy()
    for score, heading, decimals in (("mae", "MAE", _decimals(frame["mae"].max())), ("r2", "R²", 2)):
        shown[f"{heading} ± SD"] = [
            f"{mean:z.{decimals}f}" + ("" if np.isnan(sd) else f" ± {sd:.{decimals}f}")
            for mean, sd in zip(frame[score], frame[f"{score}_sd"], strict=True)
        ]
        shown[f"{score}_p"] = frame[f"{score}_p"]
    caption = (
        f"Prediction of {study.design.response} for {models[0].generalises_to}: mean absolute error and R² "
        f"over {len(models[0].splits)} splits.{_scope(models[0])}"
    )
    frame["p_scope"] = [model.inference.scope for model in models]
    return TableBlock(name, caption, frame, _shown(shown, 2))


def ranking(
    model: ModelResult, table: pd.DataFrame, name: str, title: str, folded: bool = True
) -> TableBlock:
    """Return a table of importances, whose file says what its p-values hold for."""
    frame = table.reset_index()
    caption = f"{title}: the drop in test R², and its spread over the splits.{_scope(model)}"
    return TableBlock(name, caption, frame.assign(p_scope=model.inference.scope), _shown(frame, 4), folded)


def rankings(study: AttributeStudy) -> TableBlock:
    """Return the models' rankings side by side."""
    frame = study.rankings.reset_index()
    headings = {f"{key}_rank": "rank" for key in study.models}
    shown = _shown(frame, 3).rename(columns=headings | {key: m.name for key, m in study.models.items()})
    return TableBlock("rankings", "Mean importance and rank of each attribute in each model.", frame, shown)


def dependence(study: AttributeStudy) -> TableBlock:
    """Return every curve of partial dependence; the page shows a few points of their means."""
    long = {
        name: curves.melt(var_name="value", value_name="prediction", ignore_index=False)
        for name, curves in study.dependence.items()
    }
    frame = pd.concat(long, names=["attribute"]).reset_index().astype({"value": float})
    means = frame.groupby(["attribute", "value"], sort=False)["prediction"].mean().reset_index()
    shown = pd.concat(part[:: len(part) // 11 + 1] for _, part in means.groupby("attribute", sort=False))
    caption = "Points of the mean partial dependence. The file has every split's whole curve."
    return TableBlock("partial_dependence", caption, frame, shown, folded=True)


def splits(study: AttributeStudy) -> Iterator[TableBlock]:
    """Yield each split's scores and settings, and its importances."""
    frame = pd.concat({key: model.splits for key, model in study.models.items()}, names=["model"])
    caption = "Sizes, scores and tuned settings of each split."
    yield TableBlock("splits", caption, frame.reset_index(), folded=True)
    drops = study.models["plain"].drops.reset_index(allow_duplicates=True)
    yield TableBlock("importance_by_split", "Each split's importances.", drops, folded=True)


def quantiles(study: AttributeStudy) -> TableBlock:
    """Return the response's quantiles by rater and by factor level."""
    by_name = {study.design.groupings[role].name: one for role, one in study.exploration.quantiles.items()}
    frame = pd.concat(by_name, names=["grouping"]).reset_index()
    return TableBlock("quantiles", f"Quantiles of {study.design.response} by level.", frame, folded=True)


def linear(result: LinearResult, response: str) -> Iterator[TableBlock]:
    """Yield the mixed model's variances, fixed effects and summary."""
    frame = result.variances.reset_index()
    shown = _shown(frame, _decimals(frame["variance"].max()) + 1)
    yield TableBlock("mixed_variances", "The linear mixed model's random effects.", frame, shown)
    frame = result.fixed.reset_index()
    shown = _shown(frame, _decimals(frame["estimate"].iloc[1:].abs().max()))
    caption = f"Its fixed effects: the change in {response} for one standard deviation of each attribute."
    yield TableBlock("mixed_fixed", caption, frame, shown)
    frame = result.summary.reset_index()
    caption = (
        "Its shares of the variance: marginal R² is the attributes', unadjusted ICC the random effects'."
    )
    yield TableBlock("mixed_summary", caption, frame, _shown(frame.replace({"measure": _MEASURES}), 2))
