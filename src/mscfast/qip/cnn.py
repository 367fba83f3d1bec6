"""Symmetry, self-similarity and variance of the responses of AlexNet's first layer."""

from mscfast import _core
from mscfast.qip.planes import Planes, Undefined, Values, defined
from mscfast.qip.registry import FAMILIES

SIDE = 512


def compute(planes: Planes) -> Values:
    """Return the family's columns."""
    if planes.weights is None:
        return dict.fromkeys(FAMILIES["cnn"], Undefined("the AlexNet weights are missing"))
    grids = planes.parameters.cnn_sparseness_grid, planes.parameters.cnn_variability_grid
    found = _core.alexnet.measure(planes.rgb, *planes.weights, *grids)
    return {
        name: defined(value, "no filter responds in some patch")
        for name, value in zip(FAMILIES["cnn"], found, strict=True)
    }
