"""The run-time side of ``cython_api.pxd``, and help in preparing its arguments."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mscfast import _core
from mscfast.common.checks import Indices, float_array
from mscfast.common.seeds import seed_key
from mscfast.stats.ranks import Codes, column_orders, mark_ties, rank_cells, rows_by_score
from mscfast.stats.samples import as_columns, check_aligned

__all__ = ["Ranked", "get_include", "rank", "seed_key"]

# An extension that cimports this module looks its functions up here. They are the kernels' own capsules.
__pyx_capi__ = {
    name: capsule
    for kernel in (_core.fit, _core.boxes, _core.edges, _core.bootstrap, _core.shuffles)
    for name, capsule in vars(kernel)["__pyx_capi__"].items()
}


def get_include() -> str:
    """Return the folder to give Cython with ``-I``, so that it finds ``mscfast/cython_api.pxd``."""
    return str(Path(__file__).parent.parent)


class Ranked(NamedTuple):
    """A table as the Spearman functions read it: the ``rows`` that have a score, by rising score."""

    rows: Indices
    x_orders: Codes
    n_present: Codes
    x_cells: Codes
    y_order: Codes


def rank(x: ArrayLike, y: ArrayLike) -> Ranked:
    """Sort the columns of ``x`` and the scores ``y`` once, for any number of resamples."""
    columns, scores = as_columns("x", x), float_array("y", y)
    check_aligned(x=x, y=y)
    rows = rows_by_score(scores)
    orders, n_present = column_orders(columns.values, rows, workers=1)
    y_order = mark_ties(np.arange(len(rows)), scores[rows])
    return Ranked(rows, orders, n_present, rank_cells(orders, n_present), y_order)
