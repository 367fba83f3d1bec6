"""The study's result in plain sentences."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from mscfast.report.attributes import linear_findings
from mscfast.report.attributes.words import group_name, names, with_own_names
from mscfast.report.cleaning import exclusions
from mscfast.report.options import applied, current_options
from mscfast.report.wording import (
    counted,
    in_words,
    interval,
    label,
    number,
    p_value,
    percent,
    significant,
    with_interval,
)
from mscfast.studies.attributes.models import ALPHA, ModelResult
from mscfast.studies.attributes.result import AttributeStudy

ADDS_AND_ALONE = (
    "What an attribute tells alone includes all that it shares with the others; what it adds is the part "
    "that would be lost without it, so an attribute with a close correlate can tell much and add nothing."
)
_LEADERS, _LISTED = 3, 5


def _data(study: AttributeStudy) -> str:
    design = study.design
    levels = [
        counted(len(design.groupings[role].labels), role)
        for role in ("rater", "item", "scene")
        if role in design.groupings
    ]
    return (
        f"The {'simulated ' * study.simulated}table has {len(design.y):,} rows"
        + (f" ({', '.join(levels)})" if levels else "")
        + f", with {counted(len(design.attributes), 'attribute')} to explain {label(design.response)}."
    )


def _r2(study: AttributeStudy, score: "pd.Series[float]") -> str:
    ends = score.get("r2_low", np.nan), score.get("r2_high", np.nan)
    return f"R² = {with_interval(score['r2'], *ends, study.procedure.confidence)}"


def _fit(study: AttributeStudy, plain: ModelResult) -> Iterator[str]:
    score, response = plain.performance, label(study.design.response)
    over_splits = not plain.cross_fitted and len(plain.splits) > 1
    spread = f" (SD {number(score['r2_sd'])} over {len(plain.splits)} splits)" if over_splits else ""
    claim = (
        f"{percent(score['r2'])} of the variance in {response}"
        if score["r2"] >= 0.005
        else f"{response} no better than its mean does"
    )
    sentence = (
        f"For {plain.generalises_to}, the attributes predict {claim}: the {plain.name} has "
        f"{_r2(study, score)}{spread} and a mean absolute error of {significant(score['mae'])}."
    )
    if plain.inference.given:
        is_real, p = score["r2_p"] <= ALPHA, p_value(score["r2_p"])
        if not plain.cross_fitted:
            sentence += (
                f" By the paper's test, that is {'' if is_real else 'not significantly '}better than with "
                f"shuffled responses ({p})."
            )
        elif is_real:
            sentence += (
                f" Its predictions {'still ' * bool(score['r2'] < 0.005)}follow {response} more than chance "
                f"would ({p})."
            )
        else:
            sentence += f" Chance could give as much ({p})."
    yield sentence
    ceilings = study.ceilings
    if "rows" in ceilings:
        cause = "Raters differ" if study.design.case_of is not None else "The ratings are noisy"
        yield f"{cause}, so no attributes of this kind could reach an R² above {number(ceilings['rows'])}."
    if study.item_means is not None:
        limit = (
            f", where their reliability allows {number(ceilings['item_means'])}"
            if "item_means" in ceilings
            else ""
        )
        yield f"For the items' mean ratings, {_r2(study, study.item_means)}{limit}."


def _with_shares(table: pd.DataFrame, column: str, name: Callable[[str], str] = label) -> str:
    shares = table[column].sort_values(ascending=False)
    return in_words(
        (f"{name(str(key))} ({percent(share, 1)})" for key, share in shares.items()), most=_LISTED
    )


def _cross_fitted(study: AttributeStudy, plain: ModelResult) -> Iterator[str]:
    table, groups = plain.importance, plain.group_importance
    if not plain.inference.given:
        yield (
            "These attributes add most of the variance to the others: "
            f"{_with_shares(table.head(_LEADERS), 'importance')}."
        )
        return
    adding, telling = table[table["p_holm"] <= ALPHA], table[table["alone_p_holm"] <= ALPHA]
    adjusted = "at 5% after Holm's adjustment"
    if len(adding):
        yield (
            f"Of {counted(len(table), 'attribute')}, {len(adding)} add{'s' * (len(adding) == 1)} "
            f"significantly to the others, {adjusted}. The share of the variance that each adds: "
            f"{_with_shares(adding, 'importance')}."
        )
    else:
        nor = ", nor any group of them," if len(groups) and not (groups["p_holm"] <= ALPHA).any() else ""
        yield f"No attribute{nor} adds significantly to all the others, {adjusted}."
    for group, row in groups[groups["p_holm"] <= ALPHA].head(_LEADERS).iterrows():
        kind = "the correlated attributes" if study.procedure.plan.groups_found else "the attributes of"
        yield (
            f"Together, {kind} {group_name(study, str(group))} add {percent(row['importance'], 1)} "
            f"({interval(100 * row['low'], 100 * row['high'], 1)}%; {p_value(row['p_holm'])})."
        )
    if len(table) > 1 and len(telling):
        yield (
            f"Taken alone, {counted(len(telling), 'attribute')} predict{'s' * (len(telling) == 1)} "
            f"significantly: {_with_shares(telling, 'alone')}."
        )
        yield ADDS_AND_ALONE
    elif len(table) > 1:
        yield "Taken alone, no attribute predicts significantly."


def _shuffled(study: AttributeStudy, plain: ModelResult) -> Iterator[str]:
    leaders = plain.importance["importance"].head(_LEADERS).loc[lambda drop: drop >= 0.0005]
    if len(leaders):
        drops = in_words(f"{label(name)} ({number(drop, 3)})" for name, drop in leaders.items())
        doubt = "" if _predicts(plain) else " As the model predicts so little, this order may be chance."
        yield f"R² drops most on shuffling {drops}.{doubt}"
    if not plain.inference.given:
        return
    found, count = plain.importance.index[plain.importance["p_holm"] <= ALPHA], len(plain.importance)
    effort, test = (
        study.procedure.analysis.nested.effort,
        "By the paper's shuffle test, which misses most effects,",
    )
    if len(found):
        yield (
            f"{test} {len(found)} of {count} attributes reach 5% after Holm's adjustment: {names(found, 12)}."
        )
    elif count / (1 + effort.outer_splits * effort.shuffles) > ALPHA:
        yield "There were too few shuffles for any attribute to be significant after Holm's adjustment."
    else:
        yield f"{test} no attribute reaches 5% after Holm's adjustment."


def _predicts(model: ModelResult) -> bool:
    return bool(model.performance["r2"] >= 0.005 and not model.performance["r2_p"] > ALPHA)


def _shape(attribute: str, curves: pd.DataFrame) -> str:
    """Describe the mean partial dependence on one attribute."""
    grid, curve, name = curves.columns.to_numpy(np.float64), curves.mean().to_numpy(), label(attribute)
    span, ends = np.ptp(curve), curve[[0, -1]]
    for word, turn in (("highest", int(curve.argmax())), ("lowest", int(curve.argmin()))):
        if np.abs(ends - curve[turn]).min() > span / 3:
            return f"is {word} where {name} is near {significant(grid[turn])}"
    change = ends[1] - ends[0]
    trend = f"{'rises' if change > 0 else 'falls'} by {significant(abs(change), 2)} over the range of {name}"
    for width in range(1, len(grid) // 20 + 1):  # a step: most of the change in a small part of the range
        jumps = (curve[width:] - curve[:-width]) * np.sign(change)
        start = int(jumps.argmax())
        if jumps[start] > 0.6 * span and grid[start + width] - grid[start] <= np.ptp(grid) / 10:
            return (
                f"{trend}, mostly in a step between {significant(grid[start])} and "
                f"{significant(grid[start + width])}"
            )
    return trend


def _shapes(study: AttributeStudy, plain: ModelResult) -> Iterator[str]:
    """Describe the curves of the leading attributes, but none that may be noise."""
    table = plain.importance
    is_real = (
        table["p_holm"] <= ALPHA
        if plain.cross_fitted and plain.inference.given
        else table["importance"] >= 0.005
    )
    shapes = [_shape(name, curves) for name, curves in study.dependence.items() if is_real[name]][:_LEADERS]
    if shapes and _predicts(plain):
        yield f"Predicted {label(study.design.response)} {'; it '.join(shapes)}."


def _comparison(study: AttributeStudy, key: str) -> str:
    ours, theirs = (list(study.rankings[one].nlargest(_LEADERS).index) for one in ("plain", key))
    ranking = "has the same leading attributes" if set(ours) == set(theirs) else f"leads with {names(theirs)}"
    other = study.models[key]
    return (
        f"The {other.name} {ranking}; its R² is {number(other.performance['r2'])} for {other.generalises_to}."
    )


def findings(study: AttributeStudy) -> list[str]:
    """Return the findings, most important first."""
    with applied(with_own_names(study, current_options())):
        return list(_findings(study))


def _findings(study: AttributeStudy) -> Iterator[str]:
    plain = study.models["plain"]
    yield _data(study)
    yield from exclusions(study.inputs.trials)
    yield from _fit(study, plain)
    yield from (_cross_fitted if plain.cross_fitted else _shuffled)(study, plain)
    yield from filter(None, [plain.inference.caveat])
    yield from _shapes(study, plain)
    yield from linear_findings.findings(study)
    yield from (_comparison(study, key) for key in study.models if key != "plain")
