"""The steps of preparing pictures. It imports no NumPy, so that ``--help`` is quick."""

from dataclasses import dataclass
from typing import Any

from mscfast.common.options import Options, option


def _side(text: str) -> Any:
    return option(None, int, text, range=(1,), metavar="N")


@dataclass(frozen=True, kw_only=True)
class PrepareOptions(Options):
    """What `prepare_pictures` does, in this order. At most one field says how to resize."""

    trim: bool = option(False, bool, "Cut off plain frames and coloured borders.")
    crop: str | None = option(None, str, "Keep a square from the middle.", choices=("square", "power-of-two"))
    longer_side: int | None = _side("Reduce to this longer side.")
    shorter_side: int | None = _side("Reduce to this shorter side.")
    width: int | None = _side("Reduce to this width.")
    height: int | None = _side("Reduce to this height.")
    pixels: int | None = _side("Reduce to about this many pixels.")
    width_plus_height: int | None = _side("Reduce to about this sum of the sides.")
    display: tuple[int, int] | None = None
    size: tuple[int, int] | None = None
    enlarge: bool = option(False, bool, "Also enlarge smaller pictures to that size, which blurs them.")
    pad: bool = option(False, bool, "Pad to a square with the mean colour.")
    hue: float = option(0.0, float, "Rotate hue in Lab.", metavar="DEGREES")
    format: str = option("png", str, "Of the results.", choices=("png", "jpg"))
