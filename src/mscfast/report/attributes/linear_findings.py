"""What the linear models found, and where they part from the forest, in plain sentences."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import ndtr

from mscfast.report.attributes.words import names
from mscfast.report.wording import in_words, label, number, p_value, percent, significant, with_interval
from mscfast.studies.attributes.linear import LinearResult
from mscfast.studies.attributes.models import ALPHA
from mscfast.studies.attributes.result import AttributeStudy

_DETAILED = 2
_WHY = {
    "curved": "Only the {model} finds {names}: the effect is curved, and a straight line misses it.",
    "shared": (
        "Only the {model} finds {names}: other attributes are so closely correlated that a straight effect "
        "cannot be told from theirs."
    ),
    "uneven": (
        "Only the {model} finds {names}: the effect may hold for only some rows or values, or the linear "
        "model's random effects may absorb it."
    ),
    "collinear": (
        "Only the linear model finds {names}: correlated attributes carry most of the same information. "
        "The {model} can use those instead, while a linear model also draws on the small differences "
        "between them."
    ),
    "small": (
        "Only the linear model finds {names}. It assumes a straight effect, and so can show a smaller one "
        "than a test that allows any shape and asks for better predictions of new rows."
    ),
    "shuffles": "Only the linear model finds {names}: the paper's shuffle test has far less power.",
    "opposite": (
        "The two models give {names} opposite directions: the linear one holds the other attributes, the "
        "rater and the item fixed in a way that the {model}'s curve does not."
    ),
}


def _share(study: AttributeStudy, linear: LinearResult) -> str:
    summary = linear.summary["value"]
    model = "a linear mixed model" if linear.is_mixed else "ordinary regression"
    share = percent(summary["r2_adjusted"]) if summary["r2_adjusted"] >= 0.005 else "none"
    sentence = f"In {model} the attributes account for {share} of the variance, after allowing for chance."
    if linear.is_mixed:
        sentence += (
            f" Differences between {_groups(study, linear)} account for {percent(summary['icc_unadjusted'])}."
        )
    return sentence


def _groups(study: AttributeStudy, linear: LinearResult) -> str:
    factor = study.design.groupings.get("factor")
    plurals = {
        "rater": "raters",
        "item": "items",
        "scene": "scenes",
        "factor": f"levels of {factor and label(factor.name)}",
    }
    return in_words(plurals[role] for role in plurals if role in linear.roles)


def _effects(study: AttributeStudy, fixed: pd.DataFrame) -> Iterator[str]:
    if "p_holm" not in fixed:
        return
    found = fixed[fixed["p_holm"] <= ALPHA].sort_values("t", key=abs, ascending=False)
    if found.empty:
        yield "None of its effects is significant after Holm's adjustment."
        return
    slopes = (
        f"{label(name)} ({'+' * (slope > 0)}{significant(slope, 2)})"
        for name, slope in found["estimate"].items()
    )
    yield (
        f"Its significant effects, as the change in {label(study.design.response)} for one SD of the "
        f"attribute: {in_words(slopes, most=5)}."
    )
    if "rater_sd" in found:
        yield _raters_differ(found)


def _raters_differ(effects: pd.DataFrame) -> str:
    varied = effects[effects["rater_sd_low"] > 0].head(3)
    if varied.empty:
        return "Raters do not differ clearly in these effects."
    against = ndtr(-varied["estimate"].abs() / varied["rater_sd"])
    spreads = (
        f"{significant(sd, 2)} for {label(name)}"
        + (f", where {percent(share)} of raters go the other way" if share >= 0.05 else "")
        for (name, sd), share in zip(varied["rater_sd"].items(), against, strict=True)
    )
    return f"Raters' own slopes vary around these, with an SD of {'; '.join(spreads)}."


def _levels(study: AttributeStudy, linear: LinearResult) -> Iterator[str]:
    if (factor := study.design.groupings.get("factor")) is None:
        return
    tests, where = linear.level_tests, f"between the levels of {label(factor.name)}"
    differing = tests.index[tests["p_holm"] <= ALPHA] if len(tests) else tests.index
    for name in differing[:_DETAILED]:
        slopes, p = linear.by_level.loc[name, "estimate"], p_value(tests.loc[name, "p_holm"])
        ends = (
            f"{significant(slopes[level], 2)} for {level}" for level in (slopes.idxmin(), slopes.idxmax())
        )
        yield f"The effect of {label(name)} differs {where}, from {' to '.join(ends)} ({p})."
    if len(differing) > _DETAILED:
        yield f"The levels also differ in the effect of {names(differing[_DETAILED:])}."
    if len(alike := tests.index.difference(differing, sort=False)):
        yield (
            f"The effect{'s' * (len(alike) > 1)} of {names(alike)} do{'es' * (len(alike) == 1)} not differ "
            f"significantly {where}."
        )
    if (test := linear.interaction) is not None and test.notna().all():
        verdict = "differ" if test["p_value"] <= ALPHA else "do not differ significantly"
        yield f"Raters {verdict} in which {label(factor.name)} they rate highest ({interaction_test(test)})."


def interaction_test(test: "pd.Series[float]") -> str:
    """Write the likelihood-ratio test of rater × factor."""
    p = f", {p_value(test['p_value'])}" if test.notna().all() else ""
    return f"χ²({test['df']:.0f}) = {number(test['chi2'], 1)}{p}"


def ridge(study: AttributeStudy) -> Iterator[str]:
    """Say how ridge regression predicts, and what its difference from the plain model means."""
    if (score := study.ridge) is None:
        return
    model = study.models["plain"].name
    r2 = with_interval(score["r2"], score["r2_low"], score["r2_high"], study.procedure.confidence)
    sentence = f"Cross-validated ridge regression, which has only straight effects, reaches R² = {r2}."
    if score["lead_low"] > 0:
        sentence += f" The {model} predicts significantly better, so there are curves or interactions."
    elif score["lead_high"] < 0:
        sentence += (
            f" That is significantly better than the {model}, which follows straight effects only in steps."
        )
    elif score.notna().all():
        sentence += f" That is not significantly different from the {model}."
    yield sentence


def disagreements(study: AttributeStudy) -> list[str]:
    """Say why the plain and the linear model differ on some attributes, the most important ones first."""
    plain, table = study.models["plain"], study.disagreements
    reasons = table["reason"].mask((table["finds"] == "linear") & (not plain.cross_fitted), "shuffles")
    return [
        _WHY[str(reason)].format(model=plain.name, names=names(rows.index, 6))
        for reason, rows in table.groupby(reasons, sort=False)
    ]


def findings(study: AttributeStudy) -> Iterator[str]:
    """Yield the linear models' findings."""
    if (linear := study.linear) is not None:
        yield _share(study, linear)
        yield from _effects(study, linear.fixed)
        yield from _levels(study, linear)
    yield from ridge(study)
    yield from disagreements(study)[:_DETAILED]
