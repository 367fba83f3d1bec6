"""A scatter plot that stays readable, and quick, with hundreds of thousands of points."""

import numpy as np
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter

from mscfast.common.checks import Floats, Indices
from mscfast.report import style

_CELLS = 160  # along each axis: a cell is smaller than a marker
_MOST_AS_VECTORS = 500


def _cells(values: Floats) -> Indices:
    return np.interp(values, (values.min(), values.max()), (0, _CELLS - 1)).round().astype(np.intp)


def density_scatter(axes: Axes, x: Floats, y: Floats) -> None:
    """Colour points by their local density. Of those that would cover one another, one is drawn."""
    cell = _cells(x) * _CELLS + _cells(y)
    counts = np.bincount(cell, minlength=_CELLS**2).reshape(_CELLS, _CELLS).astype(float)
    density = gaussian_filter(counts, _CELLS / 6 * len(x) ** (-1 / 6)).ravel()[cell]
    shown = np.unique(cell, return_index=True)[1]
    shown = shown[np.argsort(density[shown])]
    axes.scatter(
        x[shown],
        y[shown],
        c=density[shown],
        s=np.clip(400 / len(x) ** 0.5, 5, 22),
        cmap=style.SEQUENTIAL,
        vmin=0,
        linewidths=0,
        rasterized=len(shown) > _MOST_AS_VECTORS,
    )
