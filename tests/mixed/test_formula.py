import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mscfast import InputError
from mscfast.mixed import fit_mixed, quoted
from mscfast.mixed.coding import term_name
from mscfast.mixed.formula import parse


def outline(text):
    formula = parse(text)
    random = [f"{'+'.join(map(term_name, term.effects))}|{term.grouping}" for term in formula.random]
    return " ".join([*map(term_name, formula.fixed), *random]).replace("(Intercept)", "1")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y ~ b:a + a + b", "1 a b b:a"),
        ("y ~ (a + b + c)^2 - a:c", "1 a b c a:b b:c"),
        ("y ~ a / b + (c + d) / e", "1 a c d a:b c:d:e"),
        ("y ~ a + ((1 | g) + (0 + a | g))", "1 a 1|g a|g"),
        ("y ~ -1 + a + (1 | g)", "a 1|g"),
        ("y ~ (1 | g) + a - 1", "a 1|g"),
        ("y~(-1+a|g)+(a*b||h)", "1 a|g 1|h a|h b|h a:b|h"),
        ("y ~ (a | g / h / i)", "1 1+a|g 1+a|g:h 1+a|g:h:i"),
        ("y ~ a + a +\n (1 | `g|h`)", "1 a 1|g|h"),
    ],
)
def test_terms_expand_as_in_r(text, expected):
    assert outline(text) == expected


def test_the_keywords_are_a_shorthand(ratings):
    short = fit_mixed(ratings, response="y", fixed=["x", "style"], random=["rater", "rater:style"])
    long = fit_mixed(ratings, short.formula)
    pd.testing.assert_frame_equal(short.fixed, long.fixed)
    pd.testing.assert_series_equal(short.variances, long.variances)


@pytest.mark.parametrize("contrasts", ["treatment", "sum"])
def test_main_effects_are_the_same_beside_an_interaction(ratings, contrasts):
    alone, beside = (
        fit_mixed(ratings, f"y ~ {terms}", contrasts=contrasts)._fit.design
        for terms in ("x + style", "x * style")
    )
    assert alone.labels == beside.labels[:4]
    assert_allclose(alone.basis @ alone.triangle, (beside.basis @ beside.triangle)[:, :4], atol=1e-12)


@pytest.mark.parametrize(
    "name", ["RMS contrast", "größe (cm)", "class", "a.b", "1st-order", "x+1", "v1", "1"]
)
def test_any_name_works_in_backticks(ratings, name):
    template = "y ~ {0} * style + I({0}^2) + ({0} || rater)"
    model = fit_mixed(ratings.rename(columns={"x": name}), template.format(quoted(name)))
    assert model.log_likelihood == fit_mixed(ratings, template.format("x")).log_likelihood
    assert {name, f"I({name}^2)", f"{name}:stylecubist"} < set(model.fixed.index)
    assert f"{name} | rater" in model.variances


def test_the_baseline_does_not_depend_on_letter_case(ratings):
    shouted = ratings.replace({"style": {"cubist": "Cubist"}})
    assert list(fit_mixed(shouted, "y ~ style").fixed.index[1:]) == ["stylebaroque", "styleCubist"]
    model = fit_mixed(ratings, "y ~ style", baselines={"style": "cubist"})
    means = ratings.groupby("style").y.mean()
    assert model.fixed.estimate["styleabstract"] == pytest.approx(means["abstract"] - means["cubist"])


@pytest.mark.parametrize(
    ("term", "options"), [("C(style, contr.sum)", {}), ("style", {"contrasts": {"style": "sum"}})]
)
def test_sum_contrasts_are_differences_from_the_mean(ratings, term, options):
    means = ratings.groupby("style").y.mean()
    estimates = fit_mixed(ratings, f"y ~ {term}", **options).fixed.estimate
    assert_allclose(estimates, [means.mean(), *(means - means.mean())[:2]])
    assert estimates.index[1].endswith("[abstract - mean]")


def test_predictions_keep_what_the_transformations_learnt(ratings):
    model = fit_mixed(ratings, "y ~ poly(x, 2) * style + scale(item) + (center(x) | rater)")
    assert_allclose(model.predict(ratings[5:8]), model.fitted[5:8])
    assert model.predict(ratings[:0]).shape == (0,)
    gaps = ratings[:3].assign(x=[np.nan, 1, 1], style=["cubist", None, "cubist"])
    assert np.isnan(model.predict(gaps)).tolist() == [True, True, False]


def test_a_power_binds_more_tightly_than_a_sum(ratings):
    expected = fit_mixed(ratings.assign(z=1 + 2 * ratings.x**2), "y ~ z").fixed
    assert_allclose(fit_mixed(ratings, "y ~ I(1 + 2 * x^2)").fixed, expected)


@pytest.mark.parametrize(
    "term",
    [
        "open('made', 'w')",
        "I(open('made', 'w'))",
        "{__import__('pathlib').Path('made').touch()}",
        "x.to_csv('made')",
        "log(x).tofile('made')",
        "I([open('made', 'w') for _ in x])",
        "C(style, open('made', 'w'))",
        "(1 | open('made', 'w'))",
    ],
)
def test_a_formula_runs_no_code(ratings, term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="cannot"):
        fit_mixed(ratings, f"y ~ {term}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + style", "one response, then ~"),
        ("y + x ~ style", "one response, then ~"),
        ("y ~", "ends in ~"),
        ("y ~ x style", "name with spaces in backticks"),
        ("y ~ x + (1 | rater", "brackets"),
        ("y ~ x + 1 | rater", "brackets of its own"),
        ("y ~ x * (1 | rater)", "brackets of its own"),
        ("y ~ (1 | log(item))", "columns of labels"),
        ("y ~ (1 | ratre)", "Did you mean 'rater'"),
        ("y ~ sqr(x)", "Did you mean 'sqrt'"),
        ("y ~ log(x)", r"log\(x\) is not a finite number in row"),
        ("y ~ I(x * 9^9^9^9)", "not a finite number"),
        ("y ~ x %in% style", "Write a:b"),
        ("y ~ 2:x", "multiply a term by a number"),
        ("y ~ 0 + (1 | rater)", "no fixed effect"),
        ("y ~ (1 | rater) + (x | rater)", r"\(Intercept\) twice"),
        ("y ~ (x + I(2 * x) | rater)", "random effects of rater are collinear"),
        ("y ~ (poly(x, 7) | rater)", "cannot be told from the residual"),
        ("y ~ " + " * ".join(f"a{k}" for k in range(30)), "more than 20,000 terms"),
        ("y ~ (" + " + ".join(f"a{k}" for k in range(30)) + ")^9", "more than 20,000 terms"),
    ],
)
def test_a_bad_formula_is_named(ratings, formula, message):
    with pytest.raises(InputError, match=message):
        fit_mixed(ratings, formula)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"response": "y"}, "either a formula"),
        ({"family": "poisson"}, "family cannot be"),
        ({"contrasts": "helmert"}, "contrasts cannot be"),
        ({"baselines": {"x": 1}}, "no factor of the model"),
        ({"baselines": {"style": "cubism"}}, "Did you mean 'cubist'"),
        ({"confidence": 95}, "confidence must be"),
    ],
)
def test_a_bad_option_is_named(ratings, options, message):
    with pytest.raises(InputError, match=message):
        fit_mixed(ratings, "y ~ x + style", **options)


@given(st.lists(st.sampled_from([*"()|+-*:/^~01.`{}[],% ", "||", "x", "g", "log(", "%in%", "2"]), max_size=9))
def test_any_text_is_read_or_refused(words):
    try:
        formula = parse("y ~ " + "".join(words))
    except InputError:
        return
    assert formula.columns[0] == "y"
