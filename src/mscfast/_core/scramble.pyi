import numpy as np
from numpy.typing import NDArray

def draw(key: int, index: int, out: NDArray[np.uint64]) -> None: ...
def add_noise(
    picture: NDArray[np.uint8],
    out: NDArray[np.uint8],
    table: NDArray[np.int16],
    key: int,
    start: int,
    stop: int,
) -> None: ...
def turn_phases(spectrum: NDArray[np.float64], width: int, table: NDArray[np.float64], key: int) -> None: ...
def store_channel(plane: NDArray[np.float64], out: NDArray[np.uint8], channel: int) -> None: ...
