import numpy as np
import pandas as pd
import pytest

from mscfast import InputError
from mscfast.studies import simulate_ratings
from mscfast.studies.attributes.design import read_design

ATTRIBUTES = ("abstraction", "complexity", "symbolism", "valence")


def design_of(table, response="creativity", attributes=None, qips=None, groups=None, **roles):
    return read_design(table, response, attributes, roles, qips, groups or {})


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
    assert all(name in " ".join(design.dropped) for name in (*extra, "sparse", "style"))
    assert design_of(table, attributes=["TRIAL", "valence"]).attributes == ("Trial", "valence")


def test_incomplete_rows_are_dropped_and_counted(small):
    small.loc[:2, "valence"] = np.nan
    small.loc[2:3, "rater"] = None
    design = design_of(small, rater="rater", item="item", factor="style")
    np.testing.assert_array_equal(design.y, small["creativity"][4:])
    assert design.dropped == ("4 of 360 rows have a missing value: valence (3), rater (2).",)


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
    assert "2 of 45 pictures" in design.dropped[0]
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
        (None, {"rater": "item", "item": "item"}, "both the rater and the item"),
        (None, {"groups": {"g": ["valenc"]}}, "Did you mean 'valence'"),
        (None, {"qips": pd.DataFrame({"image": ["a"], "q": [1.0]})}, "--item"),
        (None, {"qips": pd.DataFrame({"image": ["a"], "q": [1.0]}), "item": "item"}, "No picture"),
        (lambda t: t[:12], {}, "12 usable rows"),
        (lambda t: t.assign(creativity=3), {}, "same value"),
        (lambda t: t[["rater", "creativity"]], {}, "No attribute"),
        (lambda t: t.assign(valence=[*t["valence"][1:], "high"]), {}, "row 360, column 'valence'"),
    ],
)
def test_refusals(small, change, options, message):
    with pytest.raises(InputError, match=message):
        design_of(change(small) if change else small, **options)
