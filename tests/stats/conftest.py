import numpy as np
import pytest


@pytest.fixture
def awkward():
    """Columns of every kind, and a score with ties."""
    rng = np.random.default_rng(5)
    y = rng.normal(size=150).round(1)
    x = y[:, None] * 0.5 + rng.normal(size=(150, 8))
    x[:, 1] = x[:, 1].round()
    x[:, 2] = x[:, 2] > 0
    x[rng.random(150) < 0.2, 3:5] = np.nan
    x[:, 5] = np.where(rng.random(150) < 0.3, np.nan, x[:, 5].round(1))
    x[:, 6] = np.arange(150) == 7
    x[:, 7] = 2.5
    return x, y
