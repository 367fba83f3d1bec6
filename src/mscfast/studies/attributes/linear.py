"""The study's linear model: mixed, with random slopes, or an ordinary regression where nothing repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mscfast import mixed, stats
from mscfast.common.display import Omission, Plotted, worded
from mscfast.common.errors import InputError
from mscfast.studies.attributes.linear_models import LinearModels
from mscfast.studies.attributes.scheme import missing_grouping
from mscfast.studies.attributes.slopes import FEW_LEVELS, choose_slopes, fixed_effects, varying_within

_TESTS = ["std_error", "df", "t", "p_value", "p_holm", "low", "high"]
_ITEM_ROLES = ("item", "scene")
_SUMMARIES = ("r2_marginal", "r2_conditional", "icc_unadjusted", "icc_adjusted", "log_likelihood")
_MOST_FACTOR_LEVELS = 12


@dataclass(frozen=True, repr=False)
class LinearResult(Plotted):
    """The linear model with the standardised attributes as fixed effects. `plot` draws those.

    If the model has an item term, the tables also have the figures of the model with random intercepts alone
    and none for the item, as the replication of Spee et al. fitted it, in columns that end in
    ``_without_item``.

    Attributes
    ----------
    fixed : DataFrame
        ``estimate`` by attribute. Unless a grouping or the slopes are missing, also ``std_error``, ``df``,
        ``t``, ``p_value``, ``p_holm`` and the interval from ``low`` to ``high``. ``vif`` says how far
        collinearity inflates its variance. ``rater_sd`` and ``item_sd`` are the SDs of the raters' and the
        items' own slopes, the first with a Wald interval from ``rater_sd_low`` to ``rater_sd_high`` where it
        was fitted above zero.
    variances : DataFrame
        ``levels`` and ``variance`` by random term. A regression has only ``Residual``.
    summary : DataFrame
        Nakagawa's R² and ICC, and the REML log-likelihood. ``r2_adjusted`` is the marginal R² without what
        the estimates' own errors add to it.
    interaction : Series or None
        The likelihood-ratio test of rater × factor: ``chi2``, ``df`` and ``p_value``.
    by_level, level_tests : DataFrame
        With a factor: the slope of each leading attribute in each level, and the F test that these are equal.
    roles : tuple of str
        Those of "rater", "factor", "interaction", "item" and "scene" that have a random intercept.
    slopes : dict
        For "rater" and "item", the attributes that have random slopes.
    omissions : tuple of Omission
        What `notes` words.
    """

    fixed: pd.DataFrame
    variances: pd.DataFrame
    summary: pd.DataFrame
    interaction: "pd.Series[float] | None"
    roles: tuple[str, ...]
    slopes: Mapping[str, Sequence[str]]
    omissions: tuple[Omission, ...]
    by_level: pd.DataFrame = field(default_factory=pd.DataFrame)
    level_tests: pd.DataFrame = field(default_factory=pd.DataFrame)
    simulated: bool = False

    @property
    def is_mixed(self) -> bool:
        """Whether the model has random terms."""
        return bool(self.roles)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on repeated attributes, a singular fit, and terms with few levels."""
        return tuple(worded(self, "notes"))

    def to_frame(self) -> pd.DataFrame:
        """Return `fixed`."""
        return self.fixed.copy()

    def _display(self) -> list[str | pd.DataFrame]:
        test = [] if self.interaction is None else [self.interaction.to_frame("interaction").T]
        return [self.variances, self.fixed, self.summary, *test, *self.notes]


def _summary(models: LinearModels, model: mixed.MixedModel) -> dict[str, float]:
    """Return the shares of variance. The estimates' errors add trace(cov(X) cov(b)) to that of Xb."""
    summary, names = {name: float(getattr(model, name)) for name in _SUMMARIES}, list(models.names)
    slopes, correlations = model.fixed.loc[names, "estimate"].to_numpy(), models.correlations.to_numpy()
    fitted, noise = (
        slopes @ correlations @ slopes,
        np.sum(correlations * model.covariance.loc[names, names].to_numpy()),
    )
    explained = summary["r2_marginal"] * (1 - noise / fitted) if fitted else 0
    adjusted = (
        explained / (explained + 1 - summary["r2_marginal"])
        if len(model.variances) > 1
        else model.r2_adjusted
    )
    return {"r2_adjusted": float(adjusted), **summary}


def _by_level(
    models: LinearModels, leaders: Sequence[str], slopes: Mapping[str, list[str]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit the factor's interaction with the leading attributes, which alone keep their random slopes."""
    factor = models.design.groupings["factor"]
    names = [name for leader in leaders for name, own in models.names.items() if own == leader]
    names = [name for name in names if (models.table[name].groupby(factor.codes).nunique() > 1).all()]
    if not names:
        raise InputError(f"No leading attribute varies within every level of {factor.name}.")
    models.table["level"] = pd.Categorical(factor.codes)
    own = {role: [name for name in names if name in varying] for role, varying in slopes.items()}
    model = models.fit(own, "factor", more=["level", *(f"{name}:level" for name in names)])
    index = pd.Index([models.names[name] for name in names], name="attribute")
    tests = model.anova().loc[[f"{name}:level" for name in names]].set_axis(index)
    levels = pd.Index(factor.labels, name="level")
    by_level = {
        models.names[name]: model.marginal_means("level", slope=name).set_axis(levels) for name in names
    }
    table = pd.concat(by_level, names=["attribute"])[["estimate", "std_error", "low", "high"]]
    return table, tests.assign(p_holm=stats.holm(tests["p_value"]))


def _remarks(
    models: LinearModels,
    model: mixed.MixedModel,
    slopes: Mapping[str, list[str]],
    possible: Mapping[str, list[str]],
) -> list[Omission]:
    design = models.design
    lists = {
        "follows": [name for name in design.attributes if name not in models.names.values()],
        "singular": models.term_names(term for term in model.at_zero if " | " not in term),
        "singular_slopes": models.term_names(term for term in model.at_zero if " | " in term),
        "few_levels": models.term_names(model.n_levels.index[model.n_levels < FEW_LEVELS]),
        "slopes_by_moments": list(
            dict.fromkeys(
                models.names[name] for role in possible for name in possible[role] if name not in slopes[role]
            )
        ),
    }
    remarks = [
        Omission("linear", reason, {"columns": names, "count": len(names)})
        for reason, names in lists.items()
        if names
    ]
    return remarks + [Omission("linear", "not_converged")] * (not model.converged)


def fit_linear(
    models: LinearModels, leaders: Sequence[str], *, with_slopes: bool, simulated: bool
) -> LinearResult:
    """Fit the linear model, and test whether the ``leaders``' effects differ between the factor's levels.

    Raises
    ------
    InputError
        If the table cannot carry the model.
    """
    design, terms = models.design, models.terms
    varying = {role: varying_within(models, role) for role in ("rater", "item")}
    may_test = not missing_grouping(design) and (with_slopes or not any(varying.values()))
    possible = varying if with_slopes else {}
    slopes = choose_slopes(models, possible)
    ours = models.fit(slopes)
    remarks = _remarks(models, ours, slopes, possible)
    fixed = fixed_effects(models, ours, possible).drop(columns=[] if may_test else _TESTS)
    levels = ours.n_levels.reindex(ours.variances.index).astype("Int64")
    variances = pd.DataFrame({"levels": levels, "variance": ours.variances})
    summary = pd.DataFrame({"value": _summary(models, ours)})
    del ours  # a model holds a copy of every column, so a large table has room for one at a time
    if 0 < len(terms.keys() - _ITEM_ROLES) < len(terms):
        simpler = models.fit({}, *_ITEM_ROLES)
        fixed["estimate_without_item"] = simpler.fixed["estimate"]
        variances["variance_without_item"] = simpler.variances
        summary["value_without_item"] = pd.Series(_summary(models, simpler))
        del simpler

    interaction, by_level = None, (pd.DataFrame(), pd.DataFrame())
    if "interaction" in terms and len(terms) > 1:
        by_rater = {"rater": slopes.get("rater", [])}  # which the interaction would otherwise stand in for
        smaller, larger = (
            models.fit(by_rater, *without, reml=False).log_likelihood for without in (["interaction"], [])
        )
        chi2 = max(0.0, 2 * (larger - smaller))
        interaction = pd.Series({"chi2": chi2, "df": 1, "p_value": chdtrc(1, chi2) if may_test else np.nan})
    if may_test and (factor := design.groupings.get("factor")):
        try:
            if not 1 < len(factor.labels) <= _MOST_FACTOR_LEVELS:
                raise InputError(
                    f"It has {len(factor.labels):,} level(s), and they take 2 to {_MOST_FACTOR_LEVELS}."
                )
            by_level = _by_level(models, leaders, possible)
        except InputError as error:
            remarks.append(Omission(factor.name, "no_levels", {"error": str(error)}))
    return LinearResult(
        fixed.rename(index=models.names).rename_axis("attribute"),
        variances.set_axis(models.term_names(variances.index)).rename_axis("term"),
        summary.rename_axis("measure"),
        interaction,
        tuple(terms),
        {role: [models.names[name] for name in names] for role, names in slopes.items() if names},
        tuple(remarks),
        *by_level,
        simulated=simulated,
    )
