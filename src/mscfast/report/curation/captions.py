"""What a set's captions mention, in words and as the first figure of the MSC paper."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mscfast.report import style
from mscfast.report.wording import fitted, percent
from mscfast.studies.captions import Captions

_MOST_ELEMENTS = 25


def elements(captions: Captions, axes: Axes) -> None:
    """Draw the share of pictures that mention each of the commonest elements."""
    shown = captions.elements[captions.elements["pictures"] > 0].head(_MOST_ELEMENTS).reset_index()
    flagging = shown["kind"].isin(captions.flagging_kinds)
    for rows, colour, name in (
        (~flagging, style.GREEN, "nature"),
        (flagging, style.VERMILION, "other content"),
    ):
        if rows.any():
            bars = axes.barh(shown.index[rows], shown["share"][rows], color=colour, label=name)
            axes.bar_label(bars, [percent(share) for share in shown["share"][rows]], padding=3)
    axes.set_yticks(shown.index, [fitted(name, lines=1) for name in shown["element"]])
    axes.invert_yaxis()
    axes.margins(x=0.08, y=0.01)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel("Pictures whose caption mentions it")
    if len(shown):
        axes.legend(loc="lower right")
