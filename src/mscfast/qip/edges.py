"""Edge density and the two entropies of edge orientation."""

import math

from mscfast import _core
from mscfast.qip.planes import Planes, Undefined, Values
from mscfast.qip.registry import FAMILIES

PIXELS = 120_000


def compute(planes: Planes) -> Values:
    """Return the family's columns."""
    found = _core.edges.measure(planes.gray, planes.wants("edge_entropy_second"))
    density, first, _ = found
    if math.isnan(density):
        missing = Undefined(f"the picture is too thin to resize to {PIXELS:,} pixels")
    elif math.isnan(first):
        missing = Undefined("the picture has no edges")
    else:
        missing = Undefined("no two edges lie 20 to 239 pixels apart")
    return {
        name: missing if math.isnan(value) else value
        for name, value in zip(FAMILIES["edges"], found, strict=True)
    }
