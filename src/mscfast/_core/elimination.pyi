from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.intp]

def pattern(a_starts: _Indices, a_rows: _Indices, most_entries: int) -> tuple[_Indices, _Indices]: ...
def factor(
    a_starts: _Indices,
    a_rows: _Indices,
    a_values: _Floats,
    scale: _Floats,
    starts: _Indices,
    rows: _Indices,
    values: _Floats,
) -> float: ...
def solve_down(starts: _Indices, rows: _Indices, values: _Floats, sides: _Floats) -> None: ...
def solve_up(starts: _Indices, rows: _Indices, values: _Floats, sides: _Floats) -> None: ...
def invert(starts: _Indices, rows: _Indices, values: _Floats, n: int) -> None: ...
