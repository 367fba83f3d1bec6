"""The study's result in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from mscfast.common.errors import listing
from mscfast.studies.attributes.linear import LinearResult
from mscfast.studies.attributes.nested import Analysis
from mscfast.studies.attributes.pooling import ModelResult

ALPHA = 0.05
_LEADERS = 3


def p_text(pvalue: float) -> str:
    """Write a p-value as journals do, after the letter p."""
    return "< 0.001" if pvalue < 0.001 else f"= {pvalue:.3f}"


def joined(names: Sequence[object]) -> str:
    """Join names with commas and a last "and"."""
    return " and ".join(filter(None, [", ".join(map(str, names[:-1])), str(names[-1])]))


def _data(analysis: Analysis, simulated: bool) -> str:
    design = analysis.design
    levels = [
        f"{len(design.groupings[role].labels):,} {role}s"
        for role in ("rater", "item", "scene")
        if role in design.groupings
    ]
    return (
        f"The {'simulated ' * simulated}table has {len(design.y):,} complete rows"
        + (f" ({', '.join(levels)})" if levels else "")
        + f", with {len(design.attributes)} attribute{'s' * (len(design.attributes) > 1)} to explain "
        f"{design.response}."
    )


def _fit(analysis: Analysis, plain: ModelResult) -> str:
    score, response = plain.performance, analysis.design.response
    spread = f" (SD {score['r2_sd']:.2f} over {len(plain.splits)} splits)" if len(plain.splits) > 1 else ""
    claim = (
        f"the attributes predict {score['r2']:.0%} of the variance in {response}"
        if score["r2"] >= 0.005
        else f"the attributes predict {response} no better than its mean does"
    )
    sentence = (
        f"For {plain.generalises_to}, {claim}: the {plain.name} has R² = {score['r2']:.2f}{spread} and a "
        f"mean absolute error of {score['mae']:.3g}."
    )
    if plain.inference.given:
        verdict = "better" if score["r2_p"] <= ALPHA else "not significantly better"
        sentence += f" That is {verdict} than with shuffled responses (p {p_text(score['r2_p'])})."
    return sentence


def _attributes(analysis: Analysis, plain: ModelResult) -> Iterator[str]:
    leaders = plain.importance["importance"].head(_LEADERS).loc[lambda drop: drop >= 0.0005]
    if len(leaders):
        drops = joined([f"{name} ({drop:.3f})" for name, drop in leaders.items()])
        doubt = "" if _predicts(plain) else " As the model predicts so little, this order may be chance."
        yield f"R² drops most on shuffling {drops}.{doubt}"
    if not plain.inference.given:
        return
    found = list(plain.importance.index[plain.importance["p_holm"] <= ALPHA])
    count, effort = len(plain.importance), analysis.effort
    if found:
        yield f"Significant at 5% after Holm's adjustment ({len(found)} of {count}): {listing(found, 12)}."
    elif count / (1 + effort.outer_splits * effort.shuffles) > ALPHA:
        yield "There were too few shuffles for any attribute to be significant after Holm's adjustment."
    else:
        yield "No attribute is significant at 5% after Holm's adjustment. The test is conservative."


def _predicts(model: ModelResult) -> bool:
    return bool(model.performance["r2"] >= 0.005 and not model.performance["r2_p"] > ALPHA)


def _shape(name: str, curves: pd.DataFrame) -> str:
    """Describe the mean partial dependence on one attribute."""
    grid, curve = curves.columns.to_numpy(np.float64), curves.mean().to_numpy()
    span, ends = np.ptp(curve), curve[[0, -1]]
    for word, turn in (("highest", int(curve.argmax())), ("lowest", int(curve.argmin()))):
        if np.abs(ends - curve[turn]).min() > span / 3:
            return f"is {word} where {name} is near {grid[turn]:.3g}"
    change = ends[1] - ends[0]
    trend = f"{'rises' if change > 0 else 'falls'} by {abs(change):.3g} over the range of {name}"
    for width in range(1, len(grid) // 20 + 1):  # a step: most of the change in a small part of the range
        jumps = (curve[width:] - curve[:-width]) * np.sign(change)
        start = int(jumps.argmax())
        if jumps[start] > 0.6 * span and grid[start + width] - grid[start] <= np.ptp(grid) / 10:
            return f"{trend}, mostly in a step between {grid[start]:.3g} and {grid[start + width]:.3g}"
    return trend


def _linear(linear: LinearResult) -> str:
    summary, variances = linear.summary["value"], linear.variances["variance"].drop("Residual")
    sentence = (
        f"In a linear mixed model the attributes account for {summary['r2_marginal']:.0%} of the variance, "
        f"and differences by {joined(list(variances.index))} for {summary['icc_unadjusted']:.0%}."
    )
    if (test := linear.interaction) is not None and test.notna().all():
        verdict = "improves" if test["p_value"] <= ALPHA else "does not significantly improve"
        sentence += (
            f" The interaction {verdict} the fit (χ²({test['df']:.0f}) = {test['chi2']:.1f}, "
            f"p {p_text(test['p_value'])})."
        )
    return sentence


def _comparison(analysis: Analysis, plain: ModelResult, other: ModelResult) -> str:
    def leaders(model: ModelResult) -> list[str]:
        return [name for name in model.importance.index if name in analysis.design.attributes][:_LEADERS]

    same = leaders(other) == leaders(plain)
    ranking = "has the same leading attributes" if same else f"leads with {joined(leaders(other))}"
    return f"The {other.name} {ranking}; its R² is {other.performance['r2']:.2f} for {other.generalises_to}."


def state_findings(
    analysis: Analysis,
    models: Mapping[str, ModelResult],
    dependence: Mapping[str, pd.DataFrame],
    linear: LinearResult | None,
    simulated: bool,
) -> Iterator[str]:
    """Yield the findings, most important first."""
    plain = models["plain"]
    yield _data(analysis, simulated)
    yield _fit(analysis, plain)
    yield from _attributes(analysis, plain)
    if plain.inference.caveat:
        yield plain.inference.caveat
    shapes = [
        _shape(name, curves)
        for name, curves in list(dependence.items())[:_LEADERS]
        if plain.importance["importance"][name] >= 0.005
    ]
    if shapes and _predicts(plain):
        yield f"Predicted {analysis.design.response} {'; it '.join(shapes)}."
    if linear is not None:
        yield _linear(linear)
    yield from (_comparison(analysis, plain, model) for model in models.values() if model is not plain)
