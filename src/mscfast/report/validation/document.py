"""The sections of a validation's report."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from mscfast.common.files import StrPath
from mscfast.report.page import Block, FigureBlock, Report, Section, TableBlock, write_report
from mscfast.report.validation import property_figures, score_figures
from mscfast.report.validation.methods import citations, methods
from mscfast.studies import Validation
from mscfast.studies.validation.balanced import BalancedSampling
from mscfast.studies.validation.correlations import Correlations
from mscfast.studies.validation.manipulations import Manipulations
from mscfast.studies.validation.stereotypy import Stereotypy
from mscfast.studies.validation.words import metric_label, signed

_ANALYSES = ("balance", "manipulations", "correlations", "balanced_sampling", "stereotypy")
_HEADINGS = {
    "rho": "ρ",
    "plain_rho": "plain ρ",
    "r_squared": "R²",
    "sd": "SD",
    "p_adjusted": "adjusted p",
    "paired_p_adjusted": "paired adjusted p",
    "metric": "property",
}
_BY_IMAGE = ("pairs", "groups")
_NOT_SHOWN = ["n_undefined", "n_beyond", "p", "paired_p"]


def _number(column: str, value: float) -> str:
    if pd.isna(value):
        return ""
    if column in ("W", "V"):
        return f"{value:,.1f}"
    return "< 0.001" if column.endswith("p_adjusted") and value < 0.001 else signed(value, 3)


def _table(name: str, caption: str, frame: pd.DataFrame, *, folded: bool = True) -> list[Block]:
    """Return a table, unless it is empty. The page shows it in a reader's words, the CSV in full."""
    shown = frame.drop(columns=_NOT_SHOWN, errors="ignore")
    if "metric" in shown:
        shown["metric"] = shown["metric"].map(metric_label)
    if "statistic" in shown:
        shown["statistic"] = shown["statistic"].str.upper()
    for column in shown.select_dtypes("float"):
        shown[column] = shown[column].map(partial(_number, str(column)))
    shown = shown.rename(columns=lambda name: _HEADINGS.get(name, name.replace("_", " ")))
    return [TableBlock(name, caption, frame, shown, folded)] if len(frame) else []


def _data(result: Validation) -> Section:
    main = result.sources[0].scores
    scores = main.table.assign(score=main.score).filter(
        ["image", "score", "sigma", "n_votes", "category", "scene"]
    )
    return Section(
        "Data",
        [
            [rated.scores.summary for rated in result.sources],
            *_table("sets", "The sets that are compared.", result.sets, folded=False),
            *_table("scores", f"The score of each image of {result.sources[0].name}.", scores),
            *_table("unmatched", "Images that have only a score, or only properties.", result.unmatched),
        ],
    )


def _balance(result: Validation) -> Section:
    balance, confidence = result.balance, f"{100 * result.settings.confidence:g}%"
    caption = (
        f"How evenly the scores cover the scale, in {result.settings.bins} bins. A: images in each bin. B: "
        f"the same as densities. C: two measures of the distance from uniform, with {confidence} intervals; "
        "lower is more even. D: the widest stretch of the scale in which every bin holds a given number of "
        "images. After Figure 5 of Penacchio et al."
    )
    statistics = (
        f"Coefficient of variation (CV) and Jensen–Shannon divergence (JSD), with {confidence} intervals."
    )
    return Section(
        "Balance",
        [
            FigureBlock("balance", caption, partial(score_figures.balance_figure, result)),
            *_table("balance", statistics, balance.table, folded=False),
            *_table(
                "balance_differences", "The first set's statistics minus the second's.", balance.differences
            ),
            *_table("histograms", "Images in each bin.", balance.histograms),
            *_table("usable_range", "The longest run of bins with a least count.", balance.usable_range),
        ],
    )


def _manipulations(result: Validation, found: Manipulations) -> Section:
    by_category = "Scores by category. The dashed line is the median. After Figure 4 of Penacchio et al."
    against = (
        "Edits against their own originals. Above: each edit's score against its original's; points below "
        "the diagonal lost by the edit, and brighter points lie in denser regions. Below: the two "
        "distributions. After Figure 6 of Penacchio et al."
    )
    tests = "One-sided tests: Mann–Whitney's W against all originals, and the signed-rank V on the pairs."
    blocks: list[Block] = [
        FigureBlock("categories", by_category, partial(score_figures.category_figure, result, found))
    ]
    if len(found.pairs):
        blocks.append(FigureBlock("edits", against, partial(score_figures.edit_figure, result, found)))
    blocks += _table("categories", "Scores by category.", found.categories, folded=False)
    blocks += _table("manipulations", tests, found.table, folded=False)
    return Section(
        "Manipulations", blocks + _table("pairs", "Each edit's score, and its original's.", found.pairs)
    )


def _correlations(result: Validation, found: Correlations) -> Section:
    overview = (
        f"Spearman's ρ of each property with the score, with intervals that hold jointly at "
        f"{100 * result.settings.confidence:g}% within a set. "
        + (
            "On the right, where two sets differ in strength, is the marker of the stronger. "
            if len(found.differences)
            else ""
        )
        + "After Figure 7 of Penacchio et al."
    )
    examples = (
        "Properties against the score, under the distribution of the scores. Brighter points lie in denser "
        "regions, and the line is the least-squares fit. The p-values are Bonferroni-corrected, and take "
        "the images to be independent. After Figure 8 of Penacchio et al."
    )
    blocks: list[Block] = [
        FigureBlock("correlations", overview, partial(property_figures.correlation_figure, result, found))
    ]
    if metrics := property_figures.example_metrics(result, found):
        blocks.append(
            FigureBlock("scatter", examples, partial(property_figures.scatter_figure, result, found, metrics))
        )
    blocks += _table("correlations", "Correlations with the score, and their intervals.", found.table)
    blocks += _table("correlation_differences", "The first set's |ρ| minus the second's.", found.differences)
    return Section("Correlations", blocks)


def _balanced(result: Validation, plain: Correlations, found: BalancedSampling) -> Section:
    caption = (
        f"Correlations when every bin from {found.span[0]:.3g} to {found.span[1]:.3g} counts equally, "
        f"against the plain ones of {found.baseline}. The balanced lines are "
        + ("the subsampling spread. " if result.settings.per_bin else "confidence intervals. ")
        + "A star marks a difference whose interval excludes zero, and a circle one where the sign also "
        "reverses. After Figure 9 of Penacchio et al."
    )
    return Section(
        "Balanced sampling",
        [
            FigureBlock("balanced", caption, partial(property_figures.balanced_figure, result, plain, found)),
            *_table(
                "balanced", "Balanced correlations, and their differences from the plain ones.", found.table
            ),
        ],
    )


def _stereotypy(result: Validation, found: Stereotypy) -> Section:
    count, step = len(found.table), property_figures.VIOLINS_PER_FIGURE
    key = (
        "Each density is cut at its extreme values, and the dot is the median. Identical densities have an "
        "overlap (OVL) of 1 and a Jensen–Shannon divergence (JSD) of 0. After Figures 10 to 12 of "
        "Penacchio et al."
    )
    figures: list[Block] = [
        FigureBlock(
            f"stereotypy_{page}",
            f"Properties {start + 1} to {min(start + step, count)} of {count}, in low-scoring originals and "
            f"in {found.category} images. {key}",
            partial(property_figures.violin_figure, result, found, start),
        )
        for page, start in enumerate(range(0, count, step), 1)
    ]
    return Section(
        "Stereotypy", figures + _table("stereotypy", "Overlap and divergence of each property.", found.table)
    )


def _marked_simulated(section: Section) -> Section:
    """Mark each table, which must say what it holds even when it leaves the folder."""
    blocks = [
        replace(block, frame=block.frame.assign(data="simulated")) if isinstance(block, TableBlock) else block
        for block in section.blocks
    ]
    return replace(section, blocks=blocks)


def _numbers(analysis: Any) -> dict[str, object] | None:
    if analysis is None:
        return None
    parts = {
        field.name: getattr(analysis, field.name) for field in fields(analysis) if field.name not in _BY_IMAGE
    }
    return {
        name: part for name, part in parts.items() if isinstance(part, pd.DataFrame | str | float | tuple)
    }


def validation_report(result: Validation) -> Report:
    """Return the report as data, which can be changed before `mscfast.report.page.write_report`."""
    sections = [_data(result), _balance(result)]
    if result.manipulations:
        sections.append(_manipulations(result, result.manipulations))
    if result.correlations:
        sections.append(_correlations(result, result.correlations))
        if result.balanced_sampling:
            sections.append(_balanced(result, result.correlations, result.balanced_sampling))
    if result.stereotypy:
        sections.append(_stereotypy(result, result.stereotypy))
    paragraphs = methods(result)
    reading = {
        f"{rated.name}: {key}": value
        for rated in result.sources
        for key, value in rated.scores.settings.items()
    }
    return Report(
        kind="validation",
        title=result.title,
        notice="The data on this page are simulated." if result.simulated else "",
        findings=[*result.findings, *result.cautions],
        sections=[*map(_marked_simulated, sections)] if result.simulated else sections,
        dropped=result.notes,
        methods=paragraphs,
        citations=citations(paragraphs),
        settings=asdict(result.settings) | reading,
        inputs={
            f"{rated.name}: {name}": digest
            for rated in result.sources
            for name, digest in rated.inputs.items()
        },
        results={
            "simulated": result.simulated,
            "scale": result.scale,
            "sets": result.sets,
            "skipped": result.skipped,
        }
        | {name: _numbers(getattr(result, name)) for name in _ANALYSES},
    )


def write_validation(result: Validation, folder: StrPath, *, inputs: Sequence[StrPath] = ()) -> Path:
    """Write ``report.html``, ``results.json``, the tables and the figures, and return the page's path.

    No file in ``inputs`` is overwritten.
    """
    return write_report(validation_report(result), folder, inputs=inputs)
