import numpy as np
from numpy.typing import NDArray

def cell_histograms(
    planes: NDArray[np.uint8],
    rows: NDArray[np.int64],
    columns: NDArray[np.int64],
    bin_of: NDArray[np.uint8],
    out: NDArray[np.float64],
) -> None: ...
