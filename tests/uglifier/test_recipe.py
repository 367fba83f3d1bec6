import dataclasses
import hashlib
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mscfast import InputError, load_image
from mscfast.uglifier import PALETTES, Recipe, apply, palette_colours, palette_of
from mscfast.uglifier.controls import SLIDERS, SWAPS
from tests.uglifier.pictures import awkward_arrays, scene

recipes = st.builds(
    Recipe.from_settings,
    st.fixed_dictionaries(
        {},
        optional={one.name: st.floats(one.low, one.high) for one in SLIDERS}
        | {
            "palette": st.sampled_from(PALETTES),
            "swap": st.sampled_from(SWAPS),
            "disable": st.text("rgb", max_size=2),
            "equalise": st.booleans(),
            "keep_size": st.booleans(),
            "version": st.integers(1, 2),
            "seed": st.integers(0, 2**53 - 1),
        },
    ),
)

EVERYTHING = (
    '"crop_width": 0.97, "crop_height": 0.98, "crop_x": 0.2, "crop_y": 0.9, "palette": "bluish", '
    '"palette_amount": 0.6, "contrast": 0.3, "invert_red_green": 0.8, "lightness": -0.1, "red_gain": 1.2, '
    '"swap": "grb", "phase_noise": 0.35, "sharpness": -0.2, "noise": 0.1, "seed": 9007199254740991'
)

# These are version 1. A change that alters a digest needs a new version, not a new digest.
PINNED = {
    '"lightness": 0.4, "contrast": 0.7': "4a3d7cb3b556449c",
    '"invert_light_dark": 0.9, "invert_red_green": 0.3, "invert_yellow_blue": 1': "c93073267d658fb0",
    '"red_gain": 1.9, "green_gain": 0.3, "disable": "b", "swap": "brg"': "0ec11b3375327b62",
    '"blue_gain": 1.4, "equalise": true': "8771b12c33c038cb",
    '"phase_noise": 1.0, "seed": 4': "ae1de723676f5190",
    '"sharpness": -0.6': "03820a34503accd9",
    '"sharpness": 0.8': "d385bcf19e9e87b0",
    '"noise": 0.7, "seed": 4': "be89b1971e731b99",
    '"palette": "reddish"': "30c5924e6d66499a",
    '"palette": "bluish"': "542f9732842ddc03",
    '"palette": "greenish"': "fd7e93d81d5b040f",
    '"palette": "whitish"': "d55f1fef14acdd8c",
    EVERYTHING: "7755eb5d2c629a77",
}


def replayed(settings, picture, workers=None):
    edited = apply(picture, Recipe.from_json(f'{{"version": 1, {settings}}}'), workers=workers)
    return hashlib.sha256(edited.tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("settings", PINNED, ids=lambda text: text[:24])
def test_a_stored_recipe_gives_the_pixels_that_it_always_gave(settings, isa):
    assert replayed(settings, scene(151, 206)) == PINNED[settings]


def test_version_2_is_pinned_too(isa):
    recipe = Recipe.from_json(f'{{"version": 2, "saturation": 0.4, {EVERYTHING}}}')
    assert hashlib.sha256(apply(scene(151, 206), recipe).tobytes()).hexdigest()[:16] == "cecf6c1658c81590"


@pytest.mark.parametrize("workers", [1, 3])
def test_replay_does_not_depend_on_workers(workers):
    assert replayed(EVERYTHING, scene(1020, 1113), workers) == "245c089329b7dbc1"


@given(awkward_arrays())
def test_the_empty_recipe_gives_an_equal_copy(array):
    edited = apply(array, Recipe())
    np.testing.assert_array_equal(edited, load_image(array))
    assert edited.flags.writeable
    assert not np.shares_memory(edited, array)


@given(awkward_arrays(), recipes)
def test_any_recipe_fits_any_picture_and_survives_storage(array, recipe):
    stored = Recipe.from_json(recipe.to_json())
    assert stored == recipe == pickle.loads(pickle.dumps(recipe))
    assert hash(stored) == hash(recipe)
    np.testing.assert_array_equal(apply(array, stored), apply(load_image(array), recipe), strict=True)


@given(awkward_arrays())
def test_a_palette_holds_colours_of_its_picture(array):
    colours = {*map(tuple, palette_colours(palette_of(array)))}
    assert colours <= {*map(tuple, load_image(array).reshape(-1, 3))}


def test_a_recipe_is_immutable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Recipe().noise = 1


def test_every_number_of_a_recipe_has_a_slider():
    numbers = {field.name for field in dataclasses.fields(Recipe) if field.type is float}
    assert numbers == {slider.name for slider in SLIDERS}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("noise", 1.5),
        ("noise", "0.5"),
        ("noise", True),
        ("contrast", float("nan")),
        ("crop_width", 0),
        ("seed", -1),
        ("seed", 0.5),
        ("swap", "rrb"),
        ("disable", "x"),
        ("disable", ["r"]),
        ("equalise", "no"),
        ("palette", "pinkish"),
        ("palette", "rgb:AAAA"),
        ("palette", "rgb:é"),
        ("palette", 3),
        ("version", 3),
        ("keep_size", 0),
        ("editor", "two\nlines"),
        ("phase_nois", 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_field_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        Recipe.from_json(json.dumps({"version": 1, name: value}))


@pytest.mark.parametrize("text", ["", "[1]", '{"noise": 1}', b"\xff\xd8\xff", "[" * 10**5], ids=range(5))
def test_what_is_not_a_recipe_is_refused(text):
    with pytest.raises(InputError, match="JSON"):
        Recipe.from_json(text)


def test_apply_refuses_what_it_cannot_use():
    with pytest.raises(InputError, match="must be a Recipe"):
        apply(scene(), {"noise": 1})
    with pytest.raises(InputError, match="no pixels"):
        apply(np.zeros((0, 4, 3), np.uint8), Recipe())
