import numpy as np
from numpy.typing import NDArray

BLOCK: int

def trace_histories(
    nodes: NDArray[np.void], covers: NDArray[np.float64]
) -> tuple[NDArray[np.void], int, int]: ...
def sum_shap(
    nodes: NDArray[np.void],
    roots: NDArray[np.intp],
    covers: NDArray[np.float64],
    histories: NDArray[np.void],
    depth: int,
    points: NDArray[np.float64],
    weights: NDArray[np.float64],
    values: NDArray[np.float32],
    sums: NDArray[np.float64],
) -> None: ...
