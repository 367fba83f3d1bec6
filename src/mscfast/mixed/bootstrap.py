"""The parametric bootstrap of a mixed model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mscfast.common.blas import single_blas
from mscfast.common.checks import Floats, real_number, whole_number
from mscfast.common.display import Result
from mscfast.common.seeds import Seed, seed_key, stream
from mscfast.common.threads import map_chunks
from mscfast.mixed.fit import equations_of, solve
from mscfast.mixed.model import MixedModel
from mscfast.mixed.simulation import REFIT_TOLERANCE, draw_response, with_response


@dataclass(frozen=True, repr=False, eq=False)
class ModelBootstrap(Result):
    """Refits of a model to responses that were simulated from it.

    Attributes
    ----------
    estimates, variances : DataFrame
        The fixed effects and the variances, in a row for each refit that converged.
    n_failed : int
        The refits that did not.
    model : MixedModel
    confidence : float
    """

    estimates: pd.DataFrame
    variances: pd.DataFrame
    n_failed: int
    model: MixedModel
    confidence: float

    def to_frame(self) -> pd.DataFrame:
        """Return ``estimate``, ``std_error``, and the percentiles ``low`` and ``high``, by kind and name."""
        tail = (1 - self.confidence) / 2
        kinds = {
            "fixed": (self.model.fixed["estimate"], self.estimates),
            "variance": (self.model.variances, self.variances),
        }
        tables = {
            kind: pd.DataFrame(
                {
                    "estimate": own,
                    "std_error": draws.std(),
                    "low": draws.quantile(tail),
                    "high": draws.quantile(1 - tail),
                }
            )
            for kind, (own, draws) in kinds.items()
        }
        return pd.concat(tables, names=["kind", "name"])


def parametric_bootstrap(
    model: MixedModel,
    n_resamples: int = 1000,
    *,
    confidence: float | None = None,
    rng: Seed = None,
    workers: int | None = None,
) -> ModelBootstrap:
    """Refit a model to responses that are simulated from it, with new random effects, as lme4's bootMer does.

    Parameters
    ----------
    model : MixedModel
    n_resamples : int
    confidence : float, optional
        By default, the model's.
    rng : int or Generator, optional
        The refits are of the responses that ``model.simulate(n_resamples, rng=rng)`` gives.
    workers : int, optional
        Threads; by default, one for each CPU. The result does not depend on them.

    Returns
    -------
    ModelBootstrap

    Raises
    ------
    InputError
        If a number is out of range.

    Examples
    --------
    >>> from mscfast.mixed import fit_mixed, parametric_bootstrap
    >>> model = fit_mixed({"rater": list("aabbcc"), "y": [1, 3, 4, 6, 7, 9]}, "y ~ 1 + (1 | rater)")
    >>> parametric_bootstrap(model, 50, rng=0).variances.shape
    (50, 2)
    """
    fit, key, count = model._fit, seed_key(rng), whole_number("n_resamples", n_resamples, 2, 10**6)
    confidence = real_number(
        "confidence", model.confidence if confidence is None else confidence, 0.5, 0.9999
    )
    shared, width = equations_of(fit.design, fit.options), fit.design.basis.shape[1]

    def refit(start: int, stop: int) -> list[Floats]:
        equations, rows = shared and shared.for_another_thread(), []
        for index in range(start, stop):
            if (design := with_response(fit.design, draw_response(fit, stream(key, index)))) is None:
                continue
            alike = design.answers is None or len(design.answers) == len(fit.cuts) + 1
            near = fit.solution.position if alike else None
            again = solve(design, fit.options, equations, start=near, tests=False, tolerance=REFIT_TOLERANCE)
            if again.solution.converged:
                estimates = fit.weights[fit.shown, :width] @ again.solution.coefficients[:width]
                rows.append(np.append(estimates, again.variances))
        return rows

    with single_blas():
        rows = [row for chunk in map_chunks(refit, count, 4, workers) for row in chunk]
    table, split = np.reshape(rows, (-1, len(model.fixed) + len(model.variances))), len(model.fixed)
    return ModelBootstrap(
        estimates=pd.DataFrame(table[:, :split], columns=model.fixed.index),
        variances=pd.DataFrame(table[:, split:], columns=model.variances.index),
        n_failed=count - len(rows),
        model=model,
        confidence=confidence,
    )
