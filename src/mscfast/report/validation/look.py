"""What the validation's figures share: a colour and marker for each set."""

from itertools import cycle
from typing import NamedTuple

from mscfast.report import style
from mscfast.studies.validation.run import Scope

CATEGORY_COLOURS = {
    "original": style.SKY,
    "beautified": style.GREEN,
    "uglified": style.VERMILION,
    "auto-uglified": style.PURPLE,
}


class Look(NamedTuple):
    """How one set is drawn."""

    colour: str
    marker: str


def set_looks(scope: Scope) -> dict[str, Look]:
    """Return each set's look. The whole main set is blue, its originals light blue, as in their category."""
    others = cycle((style.ORANGE, style.GREEN, style.VERMILION, style.PURPLE, style.INK))
    own = iter((style.BLUE, style.SKY))
    return {
        sample.label: Look(next(own if sample.source is scope.samples[0].source else others), marker)
        for sample, marker in zip(scope.samples, cycle(style.MARKERS))
    }
