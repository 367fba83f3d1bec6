"""The attribute study's result, laid out as a report."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from mscfast.common.files import StrPath
from mscfast.report import style
from mscfast.report.attributes import data_figures, model_figures, tables
from mscfast.report.attributes.axes import MOST_SHOWN
from mscfast.report.attributes.methods import CITATIONS, methods
from mscfast.report.page import Block, FigureBlock, Report, Section, TableBlock, write_report
from mscfast.studies.attributes.findings import p_text
from mscfast.studies.attributes.result import AttributeStudy


def _figure(study: AttributeStudy, name: str, caption: str, draw: Callable[[], Figure]) -> FigureBlock:
    def labelled() -> Figure:
        figure = draw()
        if study.notice:
            figure.suptitle("Simulated data", x=0.995, ha="right", color=style.VERMILION, size="medium")
        return figure

    return FigureBlock(name, caption, labelled)


def _cut(study: AttributeStudy) -> str:
    return f" The {MOST_SHOWN} most important are shown." if len(study.importance) > MOST_SHOWN else ""


def _importance_figure(study: AttributeStudy, key: str, name: str) -> FigureBlock:
    model = study.models[key]
    caption = (
        f"Importance in the {model.name}, over {len(model.splits)} splits. Boxes span the quartiles, with a "
        "line at the median and a diamond at the mean."
        + (" Blue boxes are significant at 5%." if model.inference.given else "")
    )
    return _figure(study, name, caption + _cut(study), partial(model_figures.importance, model))


def _attributes(study: AttributeStudy) -> Iterator[Block]:
    plain = study.models["plain"]
    yield (
        f"These results hold for {plain.generalises_to}. They show what predicts {study.design.response}, "
        f"not what causes it, and correlated attributes share their importance. {plain.inference.caveat}"
    )
    yield tables.performance(study, ["plain"], "performance")
    yield _importance_figure(study, "plain", "importance")
    yield tables.ranking(plain, plain.importance, "importance", "Importance of each attribute")
    if len(plain.group_importance):
        caption = "Importance of attributes shuffled together"
        yield tables.ranking(plain, plain.group_importance, "group_importance", caption, folded=False)
    caption = (
        "Partial dependence on the most important attributes: a thin line for each split, and their mean. "
        "Ticks mark the attribute's deciles."
    )
    yield _figure(study, "partial_dependence", caption, partial(model_figures.dependence, study))
    yield tables.dependence(study)
    yield from tables.splits(study)


def _linear(study: AttributeStudy) -> Iterator[Block]:
    if study.exploration.quantiles:
        caption = f"The median of {study.design.response}, with a line from its 0.1 to its 0.9 quantile."
        yield _figure(study, "quantiles", caption, partial(data_figures.quantiles, study))
        yield tables.quantiles(study)
    if (linear := study.linear) is None:
        return
    if "variance_without_item" in linear.variances:
        yield (
            "The replication's mixed model has no term for the item. It is shown beside ours without "
            "t-values, which it inflates, because ratings of one item are not independent."
        )
    yield from tables.linear(linear, study.design.response)
    if (test := linear.interaction) is not None:
        pvalue = f", p {p_text(test['p_value'])}" if test.notna().all() else ""
        yield f"With the interaction against without it: χ²({test['df']:.0f}) = {test['chi2']:.2f}{pvalue}."
    if linear.notes:
        yield list(linear.notes)


def _comparison(study: AttributeStudy) -> Iterator[Block]:
    if (given := study.models.get("given")) is None:
        return
    others = [key for key in study.models if key != "plain"]
    note = f"These models are tested on {given.generalises_to}"
    if given.split != study.models["plain"].split:
        note += ", so their R² answers another question than the one above"
    yield f"{note}. {given.inference.caveat}"
    yield tables.performance(study, others, "performance_given")
    yield _importance_figure(study, "given", "importance_given")
    caption = "Mean importance of each attribute in each model." + _cut(study)
    yield _figure(study, "rankings", caption, partial(model_figures.rankings, study))
    yield tables.rankings(study)
    for key in others:
        model = study.models[key]
        yield tables.ranking(model, model.importance, f"importance_{key}", f"Importance in the {model.name}")


def _exploration(study: AttributeStudy) -> Iterator[Block]:
    design, exploration = study.design, study.exploration
    yield f"The attributes are {', '.join(design.attributes)}."
    caption = "Distributions of the standardised response and attributes, with their medians." + _cut(study)
    yield _figure(study, "distributions", caption, partial(data_figures.distributions, study))
    caption = "Correlations of the response and the attributes." + _cut(study)
    yield _figure(study, "correlations", caption, partial(data_figures.correlations, study))
    yield TableBlock("correlations", caption, _with_index(exploration.correlations), folded=True)
    if len(design.attributes) < 2:
        return
    caption = "Variance explained by the principal components of the attributes' correlation matrix."
    yield _figure(study, "components", caption, partial(data_figures.components, study))
    loadings = pd.concat([exploration.components, exploration.loadings.T], axis=1)
    caption = "Each component's share of the variance, and its weights."
    yield TableBlock("components", caption, _with_index(loadings), folded=True)
    rows = "The rows" if len(design.y) <= data_figures.MOST_POINTS else "A random sample of the rows"
    caption = f"{rows} on the first two principal components."
    yield _figure(study, "scores", caption, partial(data_figures.scores, study))


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index(names=frame.index.name or "column", allow_duplicates=True)


def _results(study: AttributeStudy) -> dict[str, object]:
    design, linear = study.design, study.linear
    models = {
        key: {
            "name": model.name,
            "split": model.split,
            "generalises_to": model.generalises_to,
            "p_values": model.inference.scope,
            **model.performance.to_dict(),
            "importance": model.importance.reset_index(),
            "group_importance": model.group_importance.reset_index(),
        }
        for key, model in study.models.items()
    }
    return {
        "simulated": bool(study.notice),
        "n_rows": len(design.y),
        "n_levels": {role: len(grouping.labels) for role, grouping in design.groupings.items()},
        "models": models,
        "partial_dependence": {
            name: {"values": curves.columns.to_numpy(), "mean": curves.mean().to_numpy()}
            for name, curves in study.dependence.items()
        },
        "linear_mixed_model": linear
        and {
            "fixed": linear.fixed.reset_index(),
            "variances": linear.variances.astype(float).reset_index(),
            "summary": linear.summary.reset_index(),
            "interaction": linear.interaction,
            "notes": linear.notes,
        },
        "components": study.exploration.components.reset_index(),
    }


def attribute_report(study: AttributeStudy) -> Report:
    """Lay out the result of `mscfast.studies.explain_ratings`."""
    parts = {
        "Which attributes matter": _attributes,
        "Differences between groups": _linear,
        "Models that know the groups": _comparison,
        "The data": _exploration,
    }
    return Report(
        title=f"What explains {study.design.response}" + (" (simulated data)" if study.notice else ""),
        findings=study.findings,
        sections=[Section(title, blocks) for title, part in parts.items() if (blocks := list(part(study)))],
        methods=list(methods(study)),
        citations=CITATIONS,
        settings=study.settings,
        results=_results(study),
        dropped=study.dropped,
        inputs=study.design.inputs,
        notice=study.notice,
    )


def write_attribute_report(study: AttributeStudy, folder: StrPath) -> Path:
    """Write the study's folder, and return the path of its ``report.html``.

    No table that the study read is overwritten.
    """
    return write_report(attribute_report(study), folder, inputs=study.design.paths)
