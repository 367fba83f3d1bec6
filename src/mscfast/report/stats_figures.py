"""What ``plot`` draws for the results of `mscfast.stats`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from mscfast.common.checks import Indices
from mscfast.common.errors import InputError
from mscfast.forest.inputs import Column, column_index
from mscfast.report.style import BLUE, GREY, ORANGE
from mscfast.report.wording import fitted, p_value
from mscfast.stats import Bootstrap, Overlap, Permutation
from mscfast.stats.intervals import SUBSAMPLING


def name_rows(axes: Axes, names: Sequence[str]) -> Indices:
    """Label a row for each name, the first on top, and return their places."""
    rows = np.arange(len(names))
    axes.set_yticks(rows, [fitted(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    return rows


def intervals(result: Bootstrap, axes: Axes) -> None:
    """Draw each estimate with its interval."""
    rows = name_rows(axes, result.names)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, result.low, result.high, color=BLUE)
    axes.plot(result.estimate, rows, "o", color=BLUE, markersize=4)
    kind = SUBSAMPLING if result.method == SUBSAMPLING else "interval"
    axes.set_xlabel(f"Estimate, with its {100 * result.level:.5g}% {kind}")


def null_distribution(result: Permutation, axes: Axes, column: Column | None = None) -> None:
    """Draw each estimate against the middle 95% of its permutations, or one column's against all of them."""
    if column is None and len(result.names) > 1:
        rows = name_rows(axes, result.names)
        low, high = np.transpose(
            [
                np.nanquantile(values, [0.025, 0.975]) if np.isfinite(values).any() else [np.nan, np.nan]
                for values in result.distribution.T
            ]
        )
        axes.hlines(rows, low, high, color=GREY, linewidth=4, alpha=0.5)
        axes.plot(result.estimate, rows, "o", color=BLUE, markersize=4)
        axes.set_xlabel("Estimate, and 95% of permutations")
        return
    j = column_index(column or 0, result.names, len(result.names))
    values = result.distribution[:, j]
    if np.isnan(result.estimate[j]):
        raise InputError(f"{result.names[j]} has no test to draw: it is constant, or has too few values.")
    axes.hist(values[~np.isnan(values)], bins=40, color=GREY)
    axes.axvline(result.estimate[j], color=BLUE, label=f"observed, {p_value(result.pvalue[j])}")
    axes.set(xlabel=fitted(result.names[j]), ylabel="Permutations")
    axes.legend()


def densities(result: Overlap, axes: Axes, column: Column | None = None) -> None:
    """Draw each column's overlap, or one column's two densities."""
    if column is None and len(result.names) > 1:
        axes.barh(name_rows(axes, result.names), result.overlap, color=BLUE)
        axes.set(xlabel="Overlap of the two densities", xlim=(0, 1))
        return
    j = column_index(column or 0, result.names, len(result.names))
    if (curves := result.curves[j]) is None:
        raise InputError(f"{result.names[j]} has no densities to draw: it is constant in a sample.")
    axes.plot(curves.grid, curves.a, color=BLUE, label="a")
    axes.plot(curves.grid, curves.b, color=ORANGE, label="b")
    axes.fill_between(curves.grid, np.minimum(curves.a, curves.b), color=GREY, alpha=0.3, linewidth=0)
    axes.set(xlabel=fitted(result.names[j]), ylabel="Density")
    axes.legend()
