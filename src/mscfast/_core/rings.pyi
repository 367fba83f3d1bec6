import numpy as np
from numpy.typing import NDArray

def radial_means(spectrum: NDArray[np.floating], amplitude: bool, out: NDArray[np.float64]) -> None: ...
