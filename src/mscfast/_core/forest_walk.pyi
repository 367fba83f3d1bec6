import numpy as np
from numpy.typing import NDArray

COPIES: int

def sum_leaves(
    nodes: NDArray[np.void],
    roots: NDArray[np.intp],
    values: NDArray[np.float32],
    voters: NDArray[np.uint8] | None,
    start: int,
    stop: int,
    sums: NDArray[np.float64],
) -> None: ...
def shuffled_losses(
    nodes: NDArray[np.void],
    roots: NDArray[np.intp],
    values: NDArray[np.float32],
    y: NDArray[np.float64],
    predicted: NDArray[np.float64],
    group: NDArray[np.intp],
    shuffles: NDArray[np.uint32],
    squared: bool,
    start: int,
    stop: int,
) -> NDArray[np.float64]: ...
def sum_curves(
    nodes: NDArray[np.void],
    roots: NDArray[np.intp],
    values: NDArray[np.float32],
    column: int,
    grid: NDArray[np.float64],
    start: int,
    stop: int,
    sums: NDArray[np.float64],
) -> None: ...
