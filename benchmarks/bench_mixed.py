"""Crossed random intercepts by REML, on one core. Each side starts from a table in memory."""

import pandas as pd
import pytest

from benchmarks.processes import run_r
from mscfast.common.blas import single_blas
from mscfast.mixed import fit_mixed
from mscfast.studies import simulate_ratings

LME4 = """
a <- commandArgs(TRUE); table <- read.csv(a[1]); formula <- as.formula(a[2])
for (name in a[-(1:3)]) table[[name]] <- factor(table[[name]])
fit <- function(rows) lme4::lmer(formula, rows, control = lme4::lmerControl(calc.derivs = FALSE))
invisible(fit(head(table, 2000)))
seconds <- numeric()
for (round in 1:as.integer(a[3])) seconds[round] <- system.time(model <- fit(table))[["elapsed"]]
cat(median(seconds), format(as.numeric(logLik(model)), digits = 15))
"""


def simulated(_):
    table = simulate_ratings()
    attributes = table.drop(columns=["creativity", "rater", "item", "style"]).select_dtypes("number")
    return table, "creativity", list(attributes), ["rater", "item"]


def inst_eval(request):
    table = pd.read_csv(request.getfixturevalue("data") / "lme4" / "InstEval.csv")
    return table, "y", ["service"], ["s", "d", "dept"]


# The table and model, the rounds, and the targets.
JOBS = {
    "crossed mixed model, 4,206 × 17": (simulated, 15, {"lme4": 2, "mixedlm": 2}),
    "mixed model of InstEval, 73,421 rows": (inst_eval, 1, {"lme4": 10, "mixedlm": 2}),
}


def lme4(table, formula, random, rounds, folder):
    """Return lme4's own timing and its log-likelihood. It skips its check of the gradient, to be faster."""
    table.to_csv(folder / "table.csv", index=False)
    return run_r("lme4", LME4, folder / "table.csv", formula, rounds, *random)


@pytest.mark.parametrize("side", ["mscfast", "lme4", "mixedlm"])
@pytest.mark.parametrize("job", JOBS)
def test_fit(timed, request, monkeypatch, tmp_path, job, side):
    source, rounds, targets = JOBS[job]
    table, response, fixed, random = source(request)
    formula = f"{response} ~ {' + '.join([*fixed, *(f'(1 | {name})' for name in random)])}"
    for name in "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS":
        monkeypatch.setenv(name, "1")

    def ours():
        return fit_mixed(table, response=response, fixed=fixed, random=random).log_likelihood

    with single_blas():
        if side == "mscfast":
            timed(job, side, ours, rounds=max(rounds, 3))
            return
        if side == "lme4":
            _, theirs = timed(
                job,
                side,
                lambda: lme4(table, formula, random, rounds, tmp_path),
                rounds=1,
                seconds=lambda result: result[0],
                target=targets[side],
            )
        else:
            lmer = pytest.importorskip("mixedlm").lmer
            model = timed(job, side, lambda: lmer(formula, table), rounds=rounds, target=targets[side])
            theirs = float(model.logLik())
    assert ours() == pytest.approx(theirs, abs=1e-2)
