import numpy as np
from numpy.typing import NDArray

def fit(counts: NDArray[np.float64], likelihood: bool, results: NDArray[np.float64]) -> None: ...
