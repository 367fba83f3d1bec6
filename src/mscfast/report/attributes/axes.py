"""What the attribute study's figures share."""

from collections.abc import Iterable
from math import ceil

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mscfast.report.style import WIDTH, new_figure

MOST_SHOWN = 50
"""A figure shows this many of the most important attributes. The tables have all."""

_LONGEST = 32


def label(name: object) -> str:
    """Shorten a name that would squeeze its figure."""
    text = str(name)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 12]}…{text[-11:]}"


def panels(count: int, across: int, height: float, *, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    """Return a figure with ``count`` panels, in rows of the given height."""
    columns, rows = min(count, across), ceil(count / across)
    figure = new_figure(rows * height + 0.2, WIDTH if columns > 1 else 0.65 * WIDTH)
    axes = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def name_rows(axes: Axes, names: Iterable[object]) -> None:
    """Label the rows 0, 1, … from the top down."""
    labels = [label(name) for name in names]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    axes.set_axisbelow(True)


def rows_height(count: int) -> float:
    """Return the inches that this many named rows need."""
    return 0.9 + count * (0.24 if count <= 25 else 0.17)
