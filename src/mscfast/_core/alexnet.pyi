import numpy as np
from numpy.typing import NDArray

def measure(
    rgb: NDArray[np.uint8],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    sparseness_grid: int,
    variability_grid: int,
) -> list[float]: ...
