import numpy as np
from numpy.typing import NDArray

def spearman(
    x_cells: NDArray[np.int32], y_order: NDArray[np.int32], key: int, start: int, out: NDArray[np.float64]
) -> None: ...
def permute(values: NDArray[np.float64], key: int, start: int, out: NDArray[np.float64]) -> None: ...
