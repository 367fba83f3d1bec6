"""The look that all figures share."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
VERMILION = "#d55e00"
SKY = "#56b4e9"
PURPLE = "#cc79a7"
INK = "#222222"
GREY = "#888888"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"

WIDTH = 9.0
"""Inches: the width of the page's column."""

_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "savefig.dpi": 150,  # of the parts that are rasterised
    "svg.fonttype": "none",  # text stays text: it can be searched and edited, in any script
    "svg.hashsalt": "mscfast",  # the same figure gives the same bytes
    "text.parse_math": False,  # a user's "$" is a dollar sign
}


def figure_style() -> AbstractContextManager[None]:
    """Return the context in which figures are drawn and saved."""
    return matplotlib.rc_context(_SETTINGS)


def new_figure(height: float, width: float = WIDTH) -> Figure:
    """Return an empty figure of this many inches that lays itself out."""
    return Figure(figsize=(width, height), layout="constrained")
