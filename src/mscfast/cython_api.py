"""The run-time side of ``cython_api.pxd``, and help in preparing its arguments."""

from pathlib import Path

from numpy.typing import ArrayLike

from mscfast import _core
from mscfast.common.checks import float_array
from mscfast.common.seeds import seed_key
from mscfast.stats.ranks import Ranked, rank_table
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


def rank(x: ArrayLike, y: ArrayLike) -> Ranked:
    """Sort the columns of ``x`` and the scores ``y`` once, for any number of resamples."""
    columns, scores = as_columns("x", x), float_array("y", y)
    check_aligned(x=x, y=y)
    return rank_table(columns.values, scores, workers=1)
