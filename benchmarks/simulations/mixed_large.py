"""The iterative fit of a simulated design of MSC's size, beside the exact one, which takes minutes."""

import numpy as np
import pandas as pd

from mscfast.mixed import fit_mixed

FORMULA = "y ~ x + (1 | rater) + (1 | item)"


def simulate(n_raters=10_000, n_items=10_426, votes=100):
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(n_items), votes)
    rater, x = rng.integers(n_raters, size=len(item)), rng.normal(size=n_items)[item]
    y = 0.2 * x + rng.normal(0, 0.6, n_raters)[rater] + rng.normal(0, 0.8, n_items)[item]
    return pd.DataFrame({"rater": rater, "item": item, "x": x, "y": y + rng.normal(size=len(item))})


def compare(table, formula=FORMULA, **options):
    quick, exact = (fit_mixed(table, formula, exact=exact, **options) for exact in (False, True))
    variances = {"error": quick.variances - exact.variances, "stated": quick.approximation.variances}
    print(pd.DataFrame(variances).div(exact.variances, axis=0).assign(exact=exact.variances))
    print(
        "log-likelihood:",
        quick.log_likelihood - exact.log_likelihood,
        "±",
        quick.approximation.log_likelihood,
    )
    print((quick.fixed / exact.fixed - 1)[["estimate", "std_error", "df"]], flush=True)


if __name__ == "__main__":
    compare(simulate())
