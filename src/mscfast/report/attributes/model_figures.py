"""Figures of what the models found: importance, partial dependence and the rankings."""

import numpy as np
from matplotlib.figure import Figure

from mscfast.report import style
from mscfast.report.attributes.axes import MOST_SHOWN, label, name_rows, panels, rows_height
from mscfast.studies.attributes.findings import ALPHA
from mscfast.studies.attributes.pooling import ModelResult
from mscfast.studies.attributes.result import AttributeStudy

_IMPORTANCE = "Drop in test R² when shuffled"


def p_cell(pvalue: float) -> str:
    """Write a p-value for a table."""
    return "< 0.001" if pvalue < 0.001 else f"{pvalue:.3f}"


def importance(model: ModelResult) -> Figure:
    """Draw a box of each predictor's importance over the splits, with its adjusted p-value."""
    ranking = model.importance.head(MOST_SHOWN)
    figure = style.new_figure(rows_height(len(ranking)), 0.85 * style.WIDTH)
    axes = figure.subplots()
    boxes = axes.boxplot(
        model.drops[ranking.index].to_numpy(),
        positions=range(len(ranking)),
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        showmeans=True,
        medianprops={"color": style.INK},
        meanprops={"marker": "D", "markersize": 3, "markerfacecolor": "white", "markeredgecolor": style.INK},
        flierprops={"markersize": 2.5, "markerfacecolor": style.GREY, "markeredgewidth": 0},
    )["boxes"]
    for box, pvalue in zip(boxes, ranking["p_holm"], strict=True):
        box.set(facecolor="#dddddd" if pvalue > ALPHA else style.SKY, linewidth=0.7)
    name_rows(axes, ranking.index)
    axes.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
    axes.set_xlabel(_IMPORTANCE)
    if model.inference.given:
        right = axes.secondary_yaxis("right")
        right.set_yticks(range(len(ranking)), [p_cell(pvalue) for pvalue in ranking["p_holm"]])
        right.set_ylabel("Holm-adjusted p" + ", conditional" * bool(model.inference.caveat))
        right.tick_params(length=0)
        right.spines["right"].set_visible(False)
    return figure


def dependence(study: AttributeStudy) -> Figure:
    """Draw each split's partial dependence on the leading attributes, and their mean."""
    figure, every = panels(len(study.dependence), 3, 2.5, sharey=True)
    for place, (axes, (name, curves)) in enumerate(zip(every, study.dependence.items(), strict=True)):
        grid = curves.columns.to_numpy(np.float64)
        alpha = min(0.6, 2 / len(curves) ** 0.5)
        axes.plot(grid, curves.to_numpy().T, color=style.SKY, linewidth=0.6, alpha=alpha)
        axes.plot(grid, curves.mean(), color=style.INK, marker="o" if len(grid) <= 12 else "", markersize=3)
        values = study.design.x[:, study.design.attributes.index(name)]
        deciles = np.quantile(values, np.arange(1, 10) / 10)
        axes.vlines(deciles, 0, 0.04, transform=axes.get_xaxis_transform(), color=style.GREY, linewidth=1)
        axes.set(xlabel=label(name), ylabel="" if place % 3 else f"Predicted {label(study.design.response)}")
        axes.ticklabel_format(axis="x", scilimits=(-3, 5))
        axes.grid(axis="y")
    return figure


def rankings(study: AttributeStudy) -> Figure:
    """Draw the models' mean importances side by side."""
    table = study.rankings.head(MOST_SHOWN)
    figure = style.new_figure(rows_height(len(table)) + 0.7, 0.85 * style.WIDTH)
    axes = figure.subplots()
    keys = []
    for place, key in enumerate(study.models):
        rows = np.arange(len(table)) + 0.22 * (place - (len(study.models) - 1) / 2)
        keys += axes.plot(table[key], rows, style.MARKERS[place], color=style.PALETTE[place], markersize=4.5)
    name_rows(axes, table.index)
    axes.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
    axes.set_xlabel(_IMPORTANCE)
    names = [f"{model.name[:60]} ({model.generalises_to})" for model in study.models.values()]
    figure.legend(keys, names, loc="outside lower center")
    return figure
