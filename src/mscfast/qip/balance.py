"""Balance, the centre of mass, mirror symmetry and homogeneity.

They weigh ink: darkness on a mostly light picture, and lightness on a mostly dark one.
"""

import math

from mscfast import _core
from mscfast.qip.planes import Planes, Values, defined


def compute(planes: Planes) -> Values:
    """Return the family's columns."""
    histogram = planes.histogram
    counts = histogram.tolist()
    dark, light = sum(counts[:128]), sum(counts[128:])
    inverted = dark <= light + counts[127]
    balance, x, y, homogeneity, symmetry = _core.balance.measure(
        planes.gray,
        inverted,
        dark <= light,
        _core.balance.otsu(histogram),
        _core.balance.otsu(histogram[::-1] if inverted else histogram),
        planes.wants("mirror_symmetry"),
    )
    no_ink = "the picture is all black or all white"
    too_small = min(planes.height, planes.width) < 10
    return {
        "balance": balance,
        "dcm_distance": defined(200 * math.hypot(x, y), no_ink),
        "dcm_x": defined(x, no_ink),
        "dcm_y": defined(y, no_ink),
        "mirror_symmetry": defined(symmetry, "a side is under 4 pixels"),
        "homogeneity": defined(
            homogeneity, "a side is under 10 pixels" if too_small else "the picture has one grey level"
        ),
    }
