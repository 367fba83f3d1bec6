from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from skopt.acquisition import gaussian_ei

from mscfast.selection.surrogate import Surrogate, misfit


@pytest.mark.parametrize("dimensions", [1, 3])
def test_the_process_is_scikit_learns(dimensions):
    generator = np.random.default_rng(dimensions)
    known, new = generator.random((2, 30, dimensions))
    losses = np.sin(5 * known).sum(axis=1) + generator.normal(0, 0.1, 30)
    surrogate = Surrogate(dimensions)
    start = surrogate.theta.copy()
    surrogate.learn(known[:27], losses[:27], refit_kernel=True)
    surrogate.learn(known, losses, refit_kernel=False)

    values = np.log1p((losses - losses.min()) / np.median(losses - losses.min()))
    values = (values - values.mean()) / values.std()
    kernel = ConstantKernel() * Matern(np.ones(dimensions), nu=2.5) + WhiteKernel()
    peer = GaussianProcessRegressor(kernel.clone_with_theta(surrogate.theta), alpha=0, optimizer=None)
    mean, sd = peer.fit(known, values).predict(new, return_std=True)
    assert surrogate.predict(new)[0] == pytest.approx(mean)
    assert surrogate.predict(new)[1] ** 2 + np.exp(surrogate.theta[-1]) == pytest.approx(sd**2)
    asked = SimpleNamespace(predict=lambda positions, return_std: surrogate.predict(positions))
    assert surrogate.expected_gains(new) == pytest.approx(gaussian_ei(new, asked, values.min(), xi=0))

    likelihood, slopes = peer.log_marginal_likelihood(start, eval_gradient=True)
    assert misfit(start, known, values)[0] == pytest.approx(-likelihood)
    assert misfit(start, known, values)[1] == pytest.approx(-slopes)
    assert peer.log_marginal_likelihood_value_ > likelihood
