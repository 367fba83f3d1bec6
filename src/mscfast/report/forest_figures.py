"""What ``plot`` draws for the results of `mscfast.forest`, and for a search."""

import numpy as np
from matplotlib.axes import Axes

from mscfast.forest import PartialDependence, PermutationImportance, ShapValues
from mscfast.forest.inputs import Column, column_index
from mscfast.report.stats_figures import name_rows
from mscfast.report.style import BLUE, GREY, INK, ORANGE
from mscfast.report.wording import fitted
from mscfast.selection import Search

_MOST_CURVES = 100


def importance(result: PermutationImportance, axes: Axes) -> None:
    """Draw each column's mean importance and its SD over the shuffles, the largest on top."""
    order = np.argsort(-result.importances_mean, kind="stable")
    rows = name_rows(axes, [result.names[j] for j in order])
    axes.barh(
        rows, result.importances_mean[order], xerr=result.importances_std[order], color=BLUE, ecolor=INK
    )
    measure = "Drop in R²" if result.scoring == "r2" else "Rise in MAE"
    axes.set_xlabel(f"{measure} when shuffled (± SD)")


def dependence(result: PartialDependence, axes: Axes) -> None:
    """Draw the mean curve, over the curves of some evenly spaced rows."""
    order = np.argsort(result.grid)
    step = -(-len(result.individual) // _MOST_CURVES)
    axes.plot(result.grid[order], result.individual[::step, order].T, color=GREY, alpha=0.25, linewidth=0.5)
    axes.plot(result.grid[order], result.average[order], color=BLUE, linewidth=2)
    axes.set(xlabel=fitted(result.name), ylabel="Prediction")


def shap(result: ShapValues, axes: Axes, feature: Column | None = None) -> None:
    """Draw every column's mean |SHAP|, or one column's SHAP values against its own."""
    if feature is None:
        order = np.argsort(-result.mean_absolute, kind="stable")
        axes.barh(name_rows(axes, [result.names[j] for j in order]), result.mean_absolute[order], color=BLUE)
        axes.set_xlabel("Mean |SHAP value|")
        return
    j = column_index(feature, result.names, len(result.names))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.scatter(result.data[:, j], result.values[:, j], 8, BLUE, alpha=0.5, linewidths=0, rasterized=True)
    axes.set(xlabel=fitted(result.names[j]), ylabel="SHAP value")


def search(result: Search, axes: Axes) -> None:
    """Draw the loss at each step. An estimated one has an open mark."""
    steps = np.arange(1, len(result.losses) + 1)
    for name, colour, chosen in (
        ("random", BLUE, steps <= result.n_random),
        ("guided", ORANGE, steps > result.n_random),
    ):
        if chosen.any():
            faces = np.where(result.scored[chosen], colour, "none").tolist()
            axes.scatter(steps[chosen], result.losses[chosen], 14, faces, edgecolors=colour, label=name)
    axes.axhline(result.least_loss, color=GREY, linewidth=0.8, label="best")
    axes.set(xlabel="Step", ylabel="Loss")
    axes.legend()
