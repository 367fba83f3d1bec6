"""Figures of reliability: the raters, the shares of the variance, and the raters needed."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from mscfast.common.checks import one_of
from mscfast.common.errors import InputError
from mscfast.report import style
from mscfast.report.agreement.words import SOURCES
from mscfast.report.wording import fitted, percent, wrapped
from mscfast.studies.agreement.result import Reliability

MOST_GROUPS_DRAWN = len(style.PALETTE)

_MOST_AS_VECTORS = 1500


def _series(result: Reliability) -> dict[str, Reliability]:
    """Return the groups if each can have a colour, or else the whole under no name."""
    return result.groups if 0 < len(result.groups) <= MOST_GROUPS_DRAWN else {"": result}


def raters_needed(result: Reliability, axes: Axes) -> None:
    """Draw the reliability of a picture's mean against its number of raters."""
    series = _series(result)
    needed = [group.table["estimate"]["raters_for_0.9"] for group in series.values()]
    most = 1.5 * max(result.raters_per_picture, min(max(needed), 1000), 10)
    counts = np.geomspace(1, most, 100)
    for (name, group), colour, marker in zip(series.items(), cycle(style.PALETTE), cycle(style.MARKERS)):
        curve, here = group.with_raters(counts), group.raters_per_picture
        axes.fill_between(counts, curve["low"], curve["high"], color=colour, alpha=0.15, lw=0)
        axes.plot(counts, curve["estimate"], color=colour)
        reached, text = group.with_raters(here)["estimate"], fitted(name, 20) or "Raters in this study"
        axes.plot(here, reached, marker, color=colour, mec="white", ms=7, clip_on=False, label=text)
    for target in (0.8, 0.9):
        axes.axhline(target, color=style.GREY, ls=":", lw=0.8, zorder=0)
    axes.set(xscale="log", xlim=(1, most), ylim=(0, 1), xlabel="Raters of a picture")
    axes.set_ylabel("Reliability of its mean (ICC)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most < 300 else (1, 3)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(loc="lower right" if max(needed) < most else "upper left")


def variances(result: Reliability, axes: Axes) -> None:
    """Draw each source's share of the variance, with its interval."""
    series, names = _series(result), list(result.variances.index)
    height = 0.8 / len(series)
    for place, ((name, group), colour) in enumerate(zip(series.items(), cycle(style.PALETTE))):
        shares = group.table.reindex([f"share_{source.lower()}" for source in names])
        rows = np.arange(len(names)) - 0.4 + height * (place + 0.5)
        axes.barh(rows, shares["estimate"], 0.9 * height, color=colour, label=fitted(name, 20))
        axes.hlines(rows, shares["low"], shares["high"], color=style.INK, lw=1 if len(series) == 1 else 0.6)
        if len(series) == 1:
            for row, share, high in zip(rows, shares["estimate"], shares["high"], strict=True):
                text = percent(share, int(share < 0.01))
                axes.annotate(text, (high, row), (4, 0), textcoords="offset points", va="center")
    within = "private taste" if "rater" in names else "raters"
    residual = {} if "rater:picture" in names else {"Residual": f"Residual ({within} and noise)"}
    axes.set_yticks(range(len(names)), [wrapped((SOURCES | residual)[name], 17) for name in names])
    axes.set(
        ylim=(len(names) - 0.5, -0.5), xlim=(0, 1.12 * axes.get_xlim()[1]), xlabel="Share of the variance"
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    if len(series) > 1:
        axes.legend(loc="center right")


def raters(result: Reliability, axes: Axes, against: str | None = None) -> None:
    """Draw each rater's agreement with the others, against their test–retest r or else their mean rating."""
    table = result.raters
    if table.empty:
        raise InputError("These ratings do not name their raters.")
    against = against or ("test_retest" if table["test_retest"].notna().any() else "mean")
    removed = table["removed"] != ""
    size = np.clip(300 / len(table) ** 0.5, 6, 30)
    for rows, marker, colour, text in (
        (table[~removed], "o", style.BLUE, "Kept"),
        (table[removed], "X", style.VERMILION, "Removed"),
    ):
        axes.scatter(
            rows[against],
            rows["agreement"],
            size if text == "Kept" else 2 * size + 10,
            colour,
            marker=marker,
            alpha=0.65,
            linewidths=0,
            label=f"{text} ({len(rows):,})",
            rasterized=len(rows) > _MOST_AS_VECTORS,
        )
    axes.axhline(0, color=style.GREY, lw=0.8, zorder=0)
    names = {"mean": "Mean rating", "sd": "SD of the ratings", "test_retest": "Test–retest r"}
    axes.set(xlabel=names[against], ylabel="r with the mean of the others", ylim=(None, 1))
    if removed.any():
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)


def plot(result: Reliability, axes: Axes, kind: str = "raters_needed") -> None:
    """Draw one of the three figures."""
    kinds = {"raters_needed": raters_needed, "variances": variances, "raters": raters}
    kinds[one_of("kind", kind, tuple(kinds))](result, axes)


def overview_figure(result: Reliability) -> Figure:
    """Draw the raters needed beside the shares of the variance."""
    height = max(3.0, 0.8 + len(result.variances) * (0.3 + 0.04 * len(_series(result))))
    figure, (first, second) = style.panels(2, 2, height)
    raters_needed(result, first)
    variances(result, second)
    style.letter([first, second])
    return figure


def raters_figure(result: Reliability) -> Figure:
    """Draw each rater's agreement against their mean, their SD and, with repeats, their test–retest r."""
    columns = [name for name in ("mean", "sd", "test_retest") if result.raters[name].notna().any()]
    figure, panels = style.panels(len(columns), 3, 2.9, sharey=True)
    for axes, column in zip(panels, columns, strict=True):
        raters(result, axes, column)
    for axes in panels[1:]:
        axes.set_ylabel("")
        if legend := axes.get_legend():
            legend.remove()
    return figure
