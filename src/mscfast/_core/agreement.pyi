import numpy as np
from numpy.typing import NDArray

def pairs(
    rater_starts: NDArray[np.int32],
    pictures: NDArray[np.int32],
    levels: NDArray[np.int32],
    n_levels: NDArray[np.int32],
    picture_starts: NDArray[np.int32],
    raters: NDArray[np.int32],
    least: int,
    start: int,
    stop: int,
    products: NDArray[np.float64],
    squares: NDArray[np.float64],
) -> int: ...
def split_halves(
    picture_starts: NDArray[np.int32],
    raters: NDArray[np.int32],
    values: NDArray[np.float64],
    n_raters: int,
    key: int,
    start: int,
    out: NDArray[np.float64],
) -> None: ...
