import numpy as np
from numpy.typing import NDArray

NODE: np.dtype[np.void]

def grow(
    codes: NDArray[np.uint32],
    levels: NDArray[np.float32],
    level_starts: NDArray[np.intp],
    rows: NDArray[np.intp],
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    *,
    draws: int,
    min_samples_split: int,
    min_samples_leaf: int,
    max_depth: int,
    max_features: int,
    key: int,
    start: int,
    stop: int,
    sizes: NDArray[np.intp],
    gains: NDArray[np.float64],
    out_of_bag: NDArray[np.uint8] | None,
) -> tuple[NDArray[np.void], NDArray[np.float64]]: ...
