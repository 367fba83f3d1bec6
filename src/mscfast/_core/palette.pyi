import numpy as np
from numpy.typing import NDArray

BIN_COUNT: int

def learn(
    sample: NDArray[np.uint8],
    palette: NDArray[np.uint8],
    turns: NDArray[np.float32],
    shifts: NDArray[np.int16],
) -> None: ...
def transfer(
    colours: NDArray[np.uint8],
    out: NDArray[np.uint8],
    turns: NDArray[np.float32],
    shifts: NDArray[np.int16],
    amount: float,
) -> None: ...
