"""What the attribute study's figures share."""

from collections.abc import Callable, Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mscfast.report import style
from mscfast.report.wording import fitted

MOST_SHOWN = 50
"""A figure shows this many of the most important attributes. The tables have all."""


def panels(count: int, across: int, height: float, *, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    """Return a figure of panels, which fill the page's width if there are two or more."""
    return style.panels(count, min(across, max(2, count)), height + 0.15, sharey=sharey)


def name_rows(axes: Axes, names: Iterable[object]) -> None:
    """Label the rows 0, 1, … from the top down."""
    labels = [fitted(name, 44, 1) for name in names]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    axes.set_axisbelow(True)


def rows_height(count: int) -> float:
    """Return the inches that this many named rows need."""
    return 0.9 + count * (0.24 if count <= 25 else 0.17)


def with_rows(count: int, draw: Callable[[Axes], None], *, extra: float = 0) -> Figure:
    """Return a figure of one panel with room for so many named rows, and ``extra`` inches for a legend."""
    figure = style.new_figure(rows_height(max(6, min(count, MOST_SHOWN))) + extra, 0.85 * style.WIDTH)
    draw(figure.subplots())
    return figure


def zero_line(axes: Axes) -> None:
    """Mark zero on the horizontal axis."""
    axes.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)


def legend_above(axes: Axes, columns: int) -> None:
    """Put the legend over the panel, where it hides nothing."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)
