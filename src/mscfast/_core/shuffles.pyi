import numpy as np
from numpy.typing import NDArray

PANEL: int
MOST_SHORT_ROWS: int

def spearman(
    x_cells: NDArray[np.int32], y_order: NDArray[np.int32], key: int, start: int, out: NDArray[np.float64]
) -> None: ...
def permute(values: NDArray[np.float64], key: int, start: int, out: NDArray[np.float64]) -> None: ...
def rank_products(
    ranks: NDArray[np.int16], panels: NDArray[np.int32], key: int, start: int, out: NDArray[np.float64]
) -> None: ...
def sample_sums(
    values: NDArray[np.float64], size: int, key: int, start: int, out: NDArray[np.float64]
) -> None: ...
def rank_cells(orders: NDArray[np.int32], n_present: NDArray[np.int32]) -> NDArray[np.int32]: ...
