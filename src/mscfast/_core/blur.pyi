import numpy as np
from numpy.typing import NDArray

SIDE_BY_SIDE: int

def along_rows(
    picture: NDArray[np.uint8],
    out: NDArray[np.uint16],
    poles: NDArray[np.float32],
    scratch: NDArray[np.float32],
) -> None: ...
def along_columns(
    blurred: NDArray[np.uint16],
    picture: NDArray[np.uint8],
    out: NDArray[np.uint8],
    poles: NDArray[np.float32],
    detail: float,
    start: int,
    stop: int,
    scratch: NDArray[np.float32],
) -> None: ...
