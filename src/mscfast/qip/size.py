"""Size and aspect ratio."""

import math

from mscfast.qip.planes import Planes, Values


def compute(planes: Planes) -> Values:
    """Return the family's columns. The toolbox drops the fraction of a diagonal or a mean side."""
    height, width = planes.height, planes.width
    sizes = {
        "sum": width + height,
        "num_pixel": width * height,
        "diagonal": math.isqrt(width**2 + height**2),
        "average": (width + height) // 2,
        "minimum": min(width, height),
        "maximum": max(width, height),
    }
    return {"image_size": sizes[planes.parameters.image_size_kind], "aspect_ratio": width / height}
