import numpy as np
import pandas as pd
import pytest

from mscfast.common.blas import single_blas


@pytest.fixture(autouse=True, scope="module")
def _one_thread_for_the_dense_answers():
    with single_blas():
        yield


@pytest.fixture
def ratings():
    """Simulated ratings, with a third of the rater and item pairs left out."""
    rng = np.random.default_rng(1)
    rater, item = np.divmod(rng.permutation(15 * 12)[:120], 12)
    x = rng.normal(size=120)
    y = x + rng.normal(size=15)[rater] + rng.normal(size=12)[item] + rng.normal(size=(15, 3))[rater, item % 3]
    style = np.array(["cubist", "baroque", "abstract"])[item % 3]
    return pd.DataFrame({"rater": rater, "item": item, "style": style, "x": x, "y": y + rng.normal(size=120)})
