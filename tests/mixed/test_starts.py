import numpy as np
import pandas as pd
import pytest

from mscfast.mixed import fit_mixed
from mscfast.mixed.random_matrix import Part, RandomMatrix
from mscfast.mixed.starts import by_moments


def test_the_start_of_a_balanced_design_is_its_reml_estimate():
    generator = np.random.default_rng(0)
    rater, image, _ = np.indices((12, 9, 2)).reshape(3, -1)
    codes = {"pair": 9 * rater + image, "rater": rater, "image": image}
    y = generator.normal(size=len(rater)) + sum(2 * generator.normal(size=108)[c] for c in codes.values())
    y -= y.mean()
    z = RandomMatrix([Part(c) for c in codes.values()])
    variances = fit_mixed(pd.DataFrame(codes).assign(y=y), response="y", random=list(codes)).variances
    ratios = (variances[list(codes)] / variances["Residual"]).to_numpy()
    assert by_moments(z, y, z.sums(y)).variances == pytest.approx(ratios, rel=1e-4)
