import numpy as np
from numpy.typing import NDArray

def measure(gray: NDArray[np.uint8], second_order: bool) -> tuple[float, float, float]: ...
