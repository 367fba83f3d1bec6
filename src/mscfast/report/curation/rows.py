"""A figure of one panel with a labelled row for each of several things."""

from collections.abc import Callable
from typing import TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mscfast.report import style

_Result = TypeVar("_Result")


def row_figure(plot: Callable[[_Result, Axes], None], result: _Result) -> Figure:
    """Return a result's plot in a figure that is as high as its rows need."""
    figure = style.new_figure(2.4, width=6.5)
    axes = figure.add_subplot()
    plot(result, axes)
    style.make_room_for_rows(axes)
    return figure
