"""Figures of the scores alone: their balance, and what the edits did to them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from mscfast.report import style
from mscfast.report.validation.look import CATEGORY_COLOURS, Look, new_figure, panel_title, set_looks, short
from mscfast.report.validation.scatter import density_scatter
from mscfast.studies import Validation
from mscfast.studies.validation.manipulations import Manipulations

_STATISTICS = {"cv": "Coefficient of variation", "jsd": "Jensen–Shannon divergence (bits)"}
_LINES = ("-", "--", "-.", (0, (1, 1)))


def _edges(result: Validation) -> np.ndarray:
    return np.linspace(*result.scale, result.settings.bins + 1)


def balance_figure(result: Validation) -> Figure:
    """Draw the paper's Figure 5."""
    looks, balance, edges = set_looks(result), result.balance, _edges(result)
    figure = new_figure(result, 6.2 + 0.1 * len(looks))
    axes = figure.subplot_mosaic(
        [["counts", "densities"], ["cv", "usable"], ["jsd", "usable"]], height_ratios=(2.8, 1, 1)
    )
    counts, densities, usable = axes["counts"], axes["densities"], axes["usable"]
    handles, fullest = [], 1
    for place, sample in enumerate(result.samples):
        colour, line = looks[sample.label].colour, _LINES[place % len(_LINES)]
        images = balance.histograms.loc[balance.histograms["set"] == sample.label, "images"].to_numpy()
        if sample.source is result.sources[0]:
            counts.stairs(images, edges, fill=True, color=colour)
            fullest = max(fullest, images.max())
        densities.stairs(images / images.sum() / np.diff(edges), edges, color=colour, ls=line, lw=1.6)
        runs = balance.usable_range[balance.usable_range["set"] == sample.label]
        at, widths = runs["min_count"].to_numpy(), (runs["high"] - runs["low"]).fillna(0).to_numpy()
        usable.step([0, *at, at[-1]], [widths[0], *widths, 0], where="pre", color=colour, ls=line, lw=1.6)
        handles.append(Line2D([], [], color=colour, ls=line, lw=1.6, label=short(sample.label)))
    handles.append(densities.axhline(1 / np.ptp(edges), color=style.GREY, ls=":", label="Uniform"))
    figure.legend(handles=handles, loc="outside upper center", ncols=min(len(handles), 4), handlelength=3)

    counts.set(xlabel="Score", ylabel="Images", xlim=result.scale)
    densities.set(xlabel="Score", ylabel="Density", xlim=result.scale)
    usable.set(xlabel="Images required in each bin", ylabel="Width on the scale", xlim=(0, 1.05 * fullest))
    usable.set_ylim(0, 1.05 * np.ptp(edges))
    for axis in (counts.yaxis, usable.xaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    table = balance.table[balance.table["basis"] == "scores"]
    for statistic, label in _STATISTICS.items():
        _imbalance(axes[statistic], table[table["statistic"] == statistic], looks)
        axes[statistic].set_xlabel(label)
    titles = {
        "counts": "Histogram",
        "densities": "Distribution",
        "cv": "Distance from uniform",
        "usable": "Usable range",
    }
    for place, (panel, title) in enumerate(titles.items()):
        panel_title(axes[panel], place, title)
    return figure


def _imbalance(axes: Axes, rows: pd.DataFrame, looks: dict[str, Look]) -> None:
    for place, (_, row) in enumerate(rows.iterrows()):
        colour, marker = looks[row["set"]]
        axes.plot([row["low"], row["high"]], [place, place], color=colour, lw=1.6)
        axes.plot(row["estimate"], place, color=colour, marker=marker, ms=5, clip_on=False)
    axes.set_yticks(range(len(rows)), [short(label, 20) for label in rows["set"]])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlim(0, 1.08 * max(rows["high"].max(), rows["estimate"].max(), 0.01))
    axes.grid(axis="x")


def category_figure(result: Validation, manipulations: Manipulations) -> Figure:
    """Draw the paper's Figure 4."""
    categories = manipulations.categories
    figure = new_figure(result, 2.4, width=min(style.WIDTH, 3 * len(categories)))
    panels = figure.subplots(1, len(categories), sharex=True, sharey=True)
    for axes, (_, row) in zip(panels, categories.iterrows(), strict=True):
        _histogram(
            axes, result, result.sources[0].of_category(row["category"])["score"], row["category"], fill=True
        )
        axes.axvline(row["median"], color=style.INK, ls="--", lw=1)
        axes.set(
            title=f"{row['category'].capitalize()} (n = {row['n']:,})", xlabel="Score", xlim=result.scale
        )
    panels[0].set_ylabel("Density")
    return figure


def _histogram(
    axes: Axes, result: Validation, scores: "pd.Series[float]", category: str, *, fill: bool
) -> None:
    density, edges = np.histogram(scores, _edges(result), density=True)
    label = f"{category.capitalize()} (n = {len(scores):,})"
    axes.stairs(
        density, edges, fill=fill, color=CATEGORY_COLOURS[category], lw=0 if fill else 1.6, label=label
    )


def edit_figure(result: Validation, manipulations: Manipulations) -> Figure:
    """Draw the paper's Figure 6: a column for each kind of edit whose originals are in the set."""
    pairs = manipulations.pairs
    kinds = [kind for kind in manipulations.table["category"] if (pairs["category"] == kind).any()]
    figure = new_figure(result, 5.6, width=min(style.WIDTH, 0.4 + 3 * len(kinds)))
    panels = figure.subplots(2, len(kinds), squeeze=False, height_ratios=(3, 2), sharex=True, sharey="row")
    for place, kind in enumerate(kinds):
        own = pairs[pairs["category"] == kind]
        above, below = panels[:, place]
        above.axline((0, 0), slope=1, color=style.INK, ls="--", lw=1)
        density_scatter(above, own["original"].to_numpy(), own["score"].to_numpy())
        above.set(xlabel="Score of the original", xlim=result.scale, ylim=result.scale)
        above.tick_params(labelbottom=True)
        panel_title(above, place, kind.capitalize())
        _histogram(below, result, own["original"], "original", fill=True)
        _histogram(below, result, own["score"], kind, fill=False)
        below.set_xlabel("Score")
        below.legend(loc="upper left", fontsize="small")
        panel_title(below, len(kinds) + place)
    panels[0, 0].set_ylabel("Score of the edit")
    panels[1, 0].set(ylabel="Density", ylim=(0, 1.3 * panels[1, 0].get_ylim()[1]))
    return figure
