import numpy as np
from numpy.typing import NDArray

def measure(
    planes: NDArray[np.uint8], bin_of: NDArray[np.uint8], bins: int, weights: NDArray[np.float64]
) -> tuple[float, float, float]: ...
