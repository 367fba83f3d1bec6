import numpy as np
from numpy.typing import NDArray

def transfer(
    colours: NDArray[np.uint8],
    out: NDArray[np.uint8],
    palette: NDArray[np.uint8],
    turns: NDArray[np.float32],
    amount: float,
) -> None: ...
