"""Balance, the centre of mass, mirror symmetry and homogeneity."""

import math

from mscfast import _core
from mscfast.qip.planes import Planes, Values, defined


def compute(planes: Planes) -> Values:
    """Return the family's columns."""
    found = _core.balance.measure(planes.gray, planes.histogram, planes.wants("mirror_symmetry"))
    balance, x, y, homogeneity, symmetry = found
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
