"""The study's linear mixed models: ours, the same without the interaction, and the replication's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mscfast import mixed
from mscfast.common.display import Displayed
from mscfast.studies.attributes.design import Design
from mscfast.studies.attributes.exploration import Exploration
from mscfast.studies.attributes.splits import missing_grouping
from mscfast.studies.attributes.terms import group_frame, random_terms

_SUMMARIES = ("r2_marginal", "r2_conditional", "icc_unadjusted", "icc_adjusted", "log_likelihood")
_ITEM_ROLES = ("item", "scene")


@dataclass(frozen=True, repr=False)
class LinearResult(Displayed):
    """The mixed model with standardised attributes as fixed effects.

    Each table has our model's figures and, if ours has an item term, those of the replication's model,
    which lacks it, in a column that ends in ``_without_item``.

    Attributes
    ----------
    fixed : DataFrame
        ``estimate`` by attribute, with ``std_error`` and ``t`` unless a grouping is missing.
    variances : DataFrame
        ``levels`` and ``variance`` by random term.
    summary : DataFrame
        Nakagawa's R² and ICC, and the REML log-likelihood.
    interaction : Series or None
        The likelihood-ratio test of rater × factor: ``chi2``, ``df`` and ``p_value``.
    notes : tuple of str
        Which attributes only repeat others, whether the fit is singular, and which terms have few levels.
    """

    fixed: pd.DataFrame
    variances: pd.DataFrame
    summary: pd.DataFrame
    interaction: "pd.Series[float] | None"
    notes: tuple[str, ...]

    def _display(self) -> list[str | pd.DataFrame]:
        test = [] if self.interaction is None else [self.interaction.to_frame("interaction").T]
        return ["Linear mixed model", self.variances, self.fixed, self.summary, *test, *self.notes]


def _repeats(correlations: pd.DataFrame) -> dict[str, str]:
    """Map each attribute that repeats an earlier one to it, as std_lab_l repeats rms_contrast."""
    same = np.tril(np.abs(correlations.to_numpy()) > 1 - 1e-12, -1)
    names = list(correlations.columns)
    return {name: names[row.argmax()] for name, row in zip(names, same, strict=True) if row.any()}


def fit_linear(design: Design, exploration: Exploration) -> LinearResult:
    """Fit the mixed models of a design that has random terms."""
    terms, may_test = random_terms(design), not missing_grouping(design)
    data = pd.concat([exploration.standardised, group_frame(design)], axis=1)
    data[design.response] = design.y
    repeats = _repeats(exploration.correlations.iloc[1:, 1:])  # the response comes first
    distinct = [name for name in design.attributes if name not in repeats]

    def fit(*without: str) -> "mixed.MixedModel":
        random = [term for role, term in terms.items() if role not in without]
        return mixed.fit_mixed(data, response=design.response, fixed=distinct, random=random)

    ours = fit()
    models = {"": ours}
    if 0 < len(terms.keys() - _ITEM_ROLES) < len(terms):
        models["_without_item"] = fit(*_ITEM_ROLES)
    interaction = None
    if "interaction" in terms and len(terms) > 1:
        test = mixed.likelihood_ratio_test(fit("interaction"), ours)
        interaction = pd.Series(
            {"chi2": test.chi2, "df": test.df, "p_value": test.pvalue if may_test else None}
        )

    fixed = ours.fixed[["estimate", "std_error", "t"] if may_test else ["estimate"]].copy()
    variances = pd.DataFrame({"levels": ours.n_levels.reindex(ours.variances.index).astype("Int64")})
    summary = pd.DataFrame(index=pd.Index(_SUMMARIES, name="measure"))
    for ending, model in models.items():
        fixed[f"estimate{ending}"] = model.fixed["estimate"]
        variances[f"variance{ending}"] = model.variances
        summary[f"value{ending}"] = [getattr(model, name) for name in _SUMMARIES]
    notes = (*(f"{name} is left out: it repeats {first}." for name, first in repeats.items()), *ours.notes)
    return LinearResult(
        fixed.rename_axis("attribute"), variances.rename_axis("term"), summary, interaction, notes
    )
