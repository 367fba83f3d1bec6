import numpy as np
from numpy.typing import NDArray

def code_columns(
    values: NDArray[np.float32],
) -> tuple[NDArray[np.uint32], NDArray[np.float32], NDArray[np.intp]]: ...
