import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from benchmarks.simulations import mixed_errors
from mscfast import InputError
from mscfast.mixed import fit_mixed, likelihood_ratio_test
from mscfast.reference import mixed as reference

NOISE = {"probit": scipy.stats.norm, "logit": scipy.stats.logistic}


@pytest.fixture
def answers():
    return mixed_errors.simulate(2, 10, 14)


@pytest.mark.parametrize("family", NOISE)
def test_the_fit_is_the_maximum_of_laplaces_approximation(answers, family):
    model = fit_mixed(answers, "answer ~ real + (real || rater)", family=family)
    values = np.column_stack([np.ones(len(answers)), answers.real])

    def log_likelihood(parameters):
        z = reference.random_matrix(answers.rater.to_numpy(), values * parameters[:2])
        latent = parameters[2] * values[:, 1]
        return reference.laplace(answers.answer.to_numpy(), latent, z, parameters[3:], NOISE[family])

    best = np.concatenate([np.sqrt(model.variances[:2]), model.fixed.estimate, model.thresholds.estimate])
    assert model.log_likelihood == pytest.approx(log_likelihood(best), abs=1e-5)
    for nudge in np.vstack([np.eye(4, len(best)), -np.eye(4, len(best))]) / 100:
        assert log_likelihood(best + nudge) < model.log_likelihood


@pytest.mark.parametrize("family", NOISE)
@pytest.mark.parametrize("terms", ["real + null", "0 + real"])
def test_two_answers_give_binary_regression(answers, family, terms):
    table = answers.assign(liked=np.where(answers.y > 0, "yes", "no"), one=1 * (answers.y > 0))
    model = fit_mixed(table, f"liked ~ {terms}", family=family)
    expected = getattr(smf, family)(f"one ~ {terms}", table).fit(disp=False)
    assert_allclose(model.fixed[["estimate", "std_error"]].T, [expected.params, expected.bse], atol=1e-4)
    assert model.aic == pytest.approx(expected.aic)
    assert_allclose(model.predict_probabilities()["yes"], expected.predict(), atol=1e-4)
    assert model.thresholds.empty


def test_probabilities_follow_from_the_thresholds(answers):
    model = fit_mixed(answers, "answer ~ real + (1 | rater) + (1 | item)", family="logit")
    latent = (
        model.fixed.estimate["real"] * answers.real + model.random_effects["rater"][answers.rater].to_numpy()
    )
    expected = scipy.stats.logistic.cdf(model.thresholds.estimate.to_numpy() - latent.to_numpy()[:, None])
    probabilities = model.predict_probabilities(answers.assign(item=-1))
    assert_allclose(probabilities.cumsum(axis=1), np.column_stack([expected, np.ones(len(answers))]))
    assert_allclose(model.predict(answers), model.fitted)
    assert_allclose(model.residuals, answers.answer - model.predict_probabilities() @ np.arange(7))
    assert "Thresholds" in model.summary()


def test_only_the_order_of_the_answers_matters(answers):
    words = pd.Categorical.from_codes(answers.answer, list("gfedcba"), ordered=True)
    table = answers.assign(word=words, squared=answers.answer**2)
    models = [
        fit_mixed(table, f"{name} ~ real + (1 | rater)", family="probit") for name in ("word", "squared")
    ]
    assert_allclose(models[0].fixed, models[1].fixed)
    assert models[0].thresholds.index[0] == "g|f"
    assert set(models[0].simulate(rng=0).iloc[:, 0]) <= set(words)
    without = fit_mixed(table, "squared ~ 1 + (1 | rater)", family="probit")
    assert likelihood_ratio_test(without, models[1]).chi2 == pytest.approx(
        models[1].fixed.t["real"] ** 2, rel=0.1
    )


@pytest.mark.parametrize("family", NOISE)
@pytest.mark.parametrize("random", ["", "+ (1 | rater)"])
def test_separated_answers_are_named(answers, family, random):
    table = answers.assign(liked=answers.real > 0, sure=(answers.answer == 6) & (answers.real > 0))
    for formula in "liked ~ real", "answer ~ sure":
        model = fit_mixed(table, formula + random, family=family)
        assert not model.converged
        assert "may separate the answers" in model.summary()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ real", "distinct answer"),
        ("word ~ real", "order is not known"),
        ("answer ~ 0 + real", "do not remove"),
    ],
)
def test_unfit_answers_are_refused(answers, formula, message):
    with pytest.raises(InputError, match=message):
        fit_mixed(answers.assign(word=answers.answer.map("a{}".format)), formula, family="probit")
