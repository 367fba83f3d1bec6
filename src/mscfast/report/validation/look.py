"""What the validation's figures share: a colour and marker for each set, and short labels."""

from itertools import cycle
from textwrap import fill
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mscfast.report import style
from mscfast.studies import Validation
from mscfast.studies.validation.words import metric_label

CATEGORY_COLOURS = {
    "original": style.SKY,
    "beautified": style.GREEN,
    "uglified": style.VERMILION,
    "auto-uglified": style.PURPLE,
}

_LONGEST_LABEL = 40


class Look(NamedTuple):
    """How one set is drawn."""

    colour: str
    marker: str


def set_looks(result: Validation) -> dict[str, Look]:
    """Return each set's look. The whole main set is blue, its originals light blue, as in their category."""
    others = cycle((style.ORANGE, style.GREEN, style.VERMILION, style.PURPLE, style.INK))
    own = iter((style.BLUE, style.SKY))
    return {
        sample.label: Look(next(own if sample.source is result.sources[0] else others), marker)
        for sample, marker in zip(result.samples, cycle(style.MARKERS))
    }


def short(text: str, width: int = _LONGEST_LABEL) -> str:
    """Cut a user's name to a length that leaves room for the plot, and wrap it at ``width``."""
    return fill(text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…", width)


def short_metric(name: str, width: int = _LONGEST_LABEL) -> str:
    """Return the label of a property."""
    return short(metric_label(name), width)


def new_figure(result: Validation, height: float, width: float = style.WIDTH) -> Figure:
    """Return an empty figure, which says so if the data are simulated."""
    figure = style.new_figure(height, width)
    if result.simulated:
        figure.supxlabel("Simulated data", x=0.995, ha="right", size="small", color=style.VERMILION)
    return figure


def panel_title(axes: Axes, place: int, text: str = "") -> None:
    """Letter a panel, from A."""
    axes.set_title(f"{chr(ord('A') + place)}  {text}".strip(), loc="left", weight="bold")
