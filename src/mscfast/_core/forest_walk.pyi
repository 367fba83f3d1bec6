import numpy as np
from numpy.typing import NDArray

def sum_leaves(
    nodes: NDArray[np.void],
    roots: NDArray[np.intp],
    values: NDArray[np.float32],
    voters: NDArray[np.uint8] | None,
    start: int,
    stop: int,
    sums: NDArray[np.float64],
) -> None: ...
def sum_curves(
    nodes: NDArray[np.void],
    roots: NDArray[np.intp],
    by_column: NDArray[np.float32],
    column: int,
    grid: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None: ...
