"""The two box-counting dimensions."""

from mscfast import _core
from mscfast.qip.planes import Planes, Undefined, Value, Values
from mscfast.qip.registry import FAMILIES

_REASONS = {
    1: "the picture's size leaves fewer than two sizes of box",
    2: "at some scale no box holds an outline",
}


def compute(planes: Planes) -> Values:
    """Return the family's wanted columns."""
    values: dict[str, Value] = {}
    for name in filter(planes.wants, FAMILIES["fractal"]):
        status, dimension = _core.boxes.dimension(planes.gray, name == "fractal_dimension_3d")
        values[name] = Undefined(_REASONS[status]) if status else dimension
    return values
