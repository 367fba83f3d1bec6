import numpy as np
import pandas as pd
import pytest

from mscfast import InputError
from mscfast.studies import simulate_ratings
from tests.attributes.designs import design_of

ATTRIBUTES = ("abstraction", "complexity", "symbolism", "valence")


def left_out(design):
    return {name for omission in design.omissions for name in omission.details["columns"]}


@pytest.fixture
def scores():
    """What ``mscfast fit`` writes for 15 MSC scenes."""
    names = [
        form.format(scene) for scene in range(15) for form in ("{}.jpg", "{}_uglifier.jpg", "random_{}.jpg")
    ]
    values = np.random.default_rng(0).random((45, 4))
    return pd.DataFrame(values, columns=["mu", "Sigma", "vote_mean", "votes_1"]).assign(image=names)


def test_the_simulated_table_has_the_papers_shape_and_follows_its_seed():
    table = simulate_ratings(rng=3)
    assert table.shape == (4206, 21)
    assert table[["rater", "item", "style"]].nunique().tolist() == [78, 54, 3]
    assert table.select_dtypes("number").stack().between(0, 100).all()
    assert table.equals(simulate_ratings(rng=3))
    assert not table.equals(simulate_ratings(rng=4))


def test_null_tables_have_the_stated_shares_of_variance():
    table = simulate_ratings(n_raters=200, n_items=200, n_attributes=3, planted=False)
    for column in ("creativity", "valence"):
        shares = [table.groupby(by)[column].mean().var() / table[column].var() for by in ("rater", "item")]
        assert shares == pytest.approx([0.2, 0.4], abs=0.07)


def test_ids_text_constants_and_empty_columns_are_no_attributes(small):
    noise = np.random.default_rng(0).integers(0, 9, len(small))
    extra = {"subjID": noise, "photo_id": noise, "Trial": noise, "counter": range(len(small)), "flat": 1}
    table = small.assign(**extra, vivid=noise, sparse=np.where(noise > 6, noise, np.nan))
    design = design_of(table, rater="rater", item="item")
    assert design.attributes == (*ATTRIBUTES, "vivid")
    assert left_out(design) == {*extra, "sparse", "style"}
    assert design_of(table, rater="rater", attributes=["TRIAL", "valence"]).attributes == ("Trial", "valence")


def test_a_rater_named_by_several_columns(small):
    number = small.pop("rater").str[-2:].astype(int)
    design = design_of(small.assign(lab=number % 2, seat=number // 2), rater=["lab", "seat"])
    np.testing.assert_array_equal(design.groupings["rater"].codes, number - 1)
    assert design.attributes == ATTRIBUTES


def test_qips_join_by_name_and_the_fits_own_columns_stay_out(scores):
    qips = pd.DataFrame({"image": "msc/" + scores["image"], "rms_contrast": scores["mu"] * 2})[:1:-1]
    design = design_of(scores, "mu", qips=qips)
    assert design.attributes == ("rms_contrast",)
    np.testing.assert_array_equal(design.x[:, 0], 2 * design.y)
    assert len(design.y) == 43
    assert np.bincount(design.groupings["scene"].codes).tolist() == [1] + [3] * 14


def test_qips_are_repeated_for_each_rating_of_an_item(small):
    qips = pd.DataFrame({"image": [f"item {n:02}.png" for n in range(18, 0, -1)], "mine": range(18, 0, -1)})
    design = design_of(small, attributes=["mine", "valence"], qips=qips, item="item")
    np.testing.assert_array_equal(design.x[:, 0], small["item"].str[-2:].astype(int))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"response": "creativty"}, "Did you mean 'creativity'"),
        (None, {"attributes": ["creativity"]}, "is no attribute"),
        (None, {"attributes": ["style"]}, "row 1, column 'style'"),
        (None, {"rater": "item", "item": "item"}, "a column of their own"),
        (None, {"groups": {"g": ["valenc"]}}, "Did you mean 'valence'"),
        (lambda t: t.drop(columns="item"), {"qips": pd.DataFrame({"image": ["a"], "q": [1.0]})}, "image="),
        (None, {"qips": pd.DataFrame({"image": ["a"], "q": [1.0]}), "item": "item"}, "No picture"),
        (lambda t: t[:12], {}, "12 usable rows"),
        (lambda t: t.assign(creativity=3), {"reading": {"scale": (1, 7)}}, "same value"),
        (lambda t: t[["rater", "creativity"]], {}, "No attribute"),
        (lambda t: t.assign(valence=[*t["valence"][1:], "high"]), {}, "row 360, column 'valence'"),
    ],
)
def test_refusals(small, change, options, message):
    with pytest.raises(InputError, match=message):
        design_of(change(small) if change else small, **options)


def test_a_few_gaps_and_empty_columns_cost_no_rows(small):
    table = small.assign(twice=2.0 * small["valence"], cnn=np.nan)
    table.loc[:2, "twice"] = np.nan
    table.loc[5, ["twice", "valence", "symbolism"]] = np.nan
    table.loc[6, "style"] = None
    for attributes in (None, [*ATTRIBUTES, "twice", "cnn"]):
        design = design_of(table, attributes=attributes, factor="style")
        np.testing.assert_array_equal(design.y, small["creativity"].drop([5, 6]))
        np.testing.assert_allclose(design.x[:3, -1], 2 * small["valence"][:3], rtol=0.06)
        reasons = {omission.reason for omission in design.omissions}
        assert reasons >= {"filled", "few_attributes", "no_factor"}


@pytest.mark.parametrize("column", ["creativity", "valence"])
def test_a_code_for_no_answer_is_a_stop_until_it_is_named(small, column):
    coded, blank = (
        small.assign(**{column: small[column].mask(small.index < 2, value)}) for value in (-99, np.nan)
    )
    with pytest.raises(InputError, match="missing=-99"):
        design_of(coded)
    assert design_of(coded, reading={"missing": -99}).digest() == design_of(blank).digest()


def test_derived_and_logged_columns_are_no_attributes_but_a_rated_order_is(small):
    noise = np.random.default_rng(0).integers(1, 8, (2, len(small)))
    z = (small["creativity"] - 50) / 20
    design = design_of(
        small.assign(z=z, rt=100.5 * noise[0], time_elapsed=np.arange(360) * 7.5, order=noise[1])
    )
    assert design.attributes == (*ATTRIBUTES, "order")


def test_attributes_of_the_item_are_kept_once_for_each_item(small):
    table = small[["rater", "item", "creativity"]].assign(
        size=small.groupby("item")["valence"].transform("mean")
    )
    design = design_of(table)
    assert design.values.shape == (18, 1)
    np.testing.assert_array_equal(design.x[:, 0], table["size"])
    np.testing.assert_allclose(design.case_responses(), table.groupby("item")["creativity"].mean())
