from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.intp]

def transform(
    groupings: _Indices, reach: _Indices, matrix: _Floats, source: _Floats, out: _Floats
) -> None: ...
def outer_sums(groupings: _Indices, reach: _Indices, left: _Floats, right: _Floats, out: _Floats) -> None: ...
def directions(
    groupings: _Indices, rows: _Indices, columns: _Indices, scores: _Floats, out: _Floats
) -> None: ...
def traces(groupings: _Indices, reach: _Indices, at: _Indices, values: _Floats, out: _Floats) -> None: ...
