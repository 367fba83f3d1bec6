import numpy as np
from numpy.typing import NDArray

def spearman(
    x_orders: NDArray[np.int32],
    n_present: NDArray[np.int32],
    y_order: NDArray[np.int32],
    unit_of: NDArray[np.int32],
    bin_of: NDArray[np.int32] | None,
    n_bins: int,
    strata: NDArray[np.int32],
    n_draws: int,
    key: int,
    start: int,
    out: NDArray[np.float64],
) -> bool: ...
def histograms(
    unit_of: NDArray[np.int32],
    bin_of: NDArray[np.int32],
    n_units: int,
    key: int,
    start: int,
    out: NDArray[np.float64],
) -> None: ...
