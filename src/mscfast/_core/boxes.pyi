import numpy as np
from numpy.typing import NDArray

def dimension(gray: NDArray[np.uint8], surface: bool) -> tuple[int, float]: ...
