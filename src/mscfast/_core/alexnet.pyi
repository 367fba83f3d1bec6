import numpy as np
from numpy.typing import NDArray

def pooled_responses(
    rgb: NDArray[np.uint8],
    row_sources: NDArray[np.int32],
    row_weights: NDArray[np.float32],
    column_sources: NDArray[np.int32],
    column_weights: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    poolings: NDArray[np.int32],
    maxima: NDArray[np.float32],
) -> None: ...
def statistic(kind: str, first: NDArray[np.float32], second: NDArray[np.float32] | None = None) -> float: ...
