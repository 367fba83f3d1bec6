"""Against lme4 1.1-31's fits of its own example sets and of one table of Brielmann et al. (2021)."""

import re
from pathlib import Path

import pandas as pd
import pytest

from mscfast.mixed import fit_mixed

EXPECTED = pd.read_csv(Path(__file__).with_name("lme4_expected.csv")).groupby(["data", "formula", "reml"])


@pytest.mark.parametrize(("path", "formula", "reml"), list(EXPECTED.groups))
def test_fit_equals_lme4(data, path, formula, reml):
    response, _, *names = re.findall(r"\(1 \| [\w:]+\)|\w+", formula)
    fixed = [name for name in names if "|" not in name]
    random = [name[5:-1] for name in names if "|" in name]
    table = pd.read_csv(data / path).fillna({"stimulus": ""})  # R reads an empty label as a level
    model = fit_mixed(table, response=response, fixed=fixed, random=random, reml=reml)
    assert model.formula == formula
    assert model.converged
    assert model.singular == ("Dyestuff2" in path) == ("singular" in model.summary())
    for row in EXPECTED.get_group((path, formula, reml)).itertuples():
        if row.kind in ("n_obs", "log_likelihood"):
            assert getattr(model, row.kind) == pytest.approx(row.value, abs=1e-4)
        else:
            figures = model.variances if row.kind == "variance" else model.fixed[row.kind]
            assert figures[row.term] == pytest.approx(row.value, rel=1e-3), row
