import numpy as np
from numpy.typing import NDArray

def map_lab(
    colours: NDArray[np.uint8],
    out: NDArray[np.uint8],
    affine: NDArray[np.float32],
    decode: NDArray[np.float32],
    to_xyz: NDArray[np.float32],
    to_rgb: NDArray[np.float32],
    encode: NDArray[np.uint8],
) -> None: ...
def mix_channels(colours: NDArray[np.uint8], out: NDArray[np.uint8], matrix: NDArray[np.int32]) -> None: ...
