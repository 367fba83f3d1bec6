"""What every family is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mscfast import _core
from mscfast.common.checks import Floats, Pixels
from mscfast.qip.parameters import Parameters
from mscfast.qip.registry import FAMILIES
from mscfast.qip.weights import Weights


@dataclass(frozen=True)
class Undefined:
    """Stands for a value that the picture does not have."""

    reason: str


Value: TypeAlias = float | Undefined
Values: TypeAlias = Mapping[str, Value]


class ColorScan(NamedTuple):
    """The outputs of `_core.color.scan`."""

    lab: Pixels | None
    moments: Floats | None
    top_lightness: float
    top_hue: float


def scan_colors(rgb: Pixels, *, lab: bool, moments: bool) -> ColorScan:
    """Convert the pixels once, for PHOG's 3 × H × W integer planes, the colour statistics or both."""
    planes = np.empty((3, *rgb.shape[:2]), np.uint8) if lab else None
    sums = np.empty((9, 3)) if moments else None
    tops = _core.color.scan(rgb.reshape(-1, 3), None if planes is None else planes.reshape(3, -1), sums)
    return ColorScan(planes, sums, *tops)


class Planes:
    """One picture with what is asked of it. Each plane that families share is made once, when first used."""

    # Not functools.cached_property: in Python 3.11 it holds one lock for all instances.
    def __init__(
        self, rgb: Pixels, names: frozenset[str], parameters: Parameters, weights: Weights | None
    ) -> None:
        self.rgb = rgb
        self.height, self.width = rgb.shape[:2]
        self.names = names
        self.parameters = parameters
        self.weights = weights
        self._gray: Pixels | None = None
        self._colors: ColorScan | None = None

    def wants(self, *names: str) -> bool:
        """Tell whether any of these columns is asked for."""
        return not self.names.isdisjoint(names)

    @property
    def gray(self) -> Pixels:
        """Pillow's grey levels."""
        if self._gray is None:
            self._gray = np.empty((self.height, self.width), np.uint8)
            _core.color.gray(self.rgb.reshape(-1, 3), self._gray.reshape(-1))
        return self._gray

    @property
    def colors(self) -> ColorScan:
        """The pass over the colours, with the outputs that the wanted columns need."""
        if self._colors is None:
            lab = self.wants(*FAMILIES["phog"]) and self.parameters.phog_pixels is None
            self._colors = scan_colors(self.rgb, lab=lab, moments=self.wants(*FAMILIES["color"]))
        return self._colors


def entropy(counts: NDArray[np.integer]) -> float:
    """Return the entropy, in bits, of counts that are not all zero."""
    shares = counts[counts > 0] / counts.sum()
    return abs(float((shares * np.log2(shares)).sum()))
