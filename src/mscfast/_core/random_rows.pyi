from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.intp]

def times(columns: _Indices, bounds: _Indices, z: _Floats, effects: _Floats, out: _Floats) -> None: ...
def sums(columns: _Indices, bounds: _Indices, z: _Floats, by_row: _Floats, out: _Floats) -> None: ...
def assemble(
    columns: _Indices,
    bounds: _Indices,
    z: _Floats,
    scale: _Floats,
    reach: _Indices,
    weights: _Floats | None,
    places: NDArray[np.intc],
    at: _Indices,
    values: _Floats,
) -> None: ...
def leverages(
    columns: _Indices,
    bounds: _Indices,
    z: _Floats,
    scale: _Floats,
    reach: _Indices,
    places: NDArray[np.intc],
    at: _Indices,
    values: _Floats,
    out: _Floats,
) -> None: ...
