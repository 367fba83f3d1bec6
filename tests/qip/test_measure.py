import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mscfast import InputError, _core, qip
from tests.qip.support import measured, photo

COLOR_ONLY = {*qip.FAMILIES["size"], *qip.FAMILIES["color"]}


def undefined(values):
    """Return the NaN columns, each of which the notes must explain."""
    names = {name for name, value in values.items() if not math.isfinite(value)}
    listed = [note.split(" undefined: ")[0] for note in values.notes if " undefined: " in note]
    assert names == {name for columns in listed for name in columns.split(", ")}
    assert all(math.isnan(values[name]) for name in names)
    return names


@pytest.mark.parametrize("level", [0, 90, 255])
def test_flat_pictures(level):
    values = measured(np.full((200, 300), level, np.uint8))
    assert undefined(values) == {
        *qip.FAMILIES["fourier"],
        *("edge_entropy_first", "edge_entropy_second", "fractal_dimension_2d", "homogeneity"),
        *("phog_self_similarity", "anisotropy"),
        *(() if level == 90 else ("dcm_distance", "dcm_x", "dcm_y")),
    }
    zeros = [name for name in values if name.startswith("std_")]
    zeros += ["mean_hue", "lightness_entropy", "color_entropy", "complexity", "edge_density"]
    assert {repr(values[name]) for name in zeros} == {"0.0"}
    assert (values["mean_red"], values["cnn_symmetry_lrud"]) == (level, pytest.approx(1))


def test_stripes():
    values = measured(np.tile(np.arange(1024) // 64 % 2 == 0, (1024, 1)))
    assert undefined(values) == {*qip.FAMILIES["fourier"], "fractal_dimension_2d"}
    assert values["edge_entropy_first"] == pytest.approx(1, abs=0.01)
    assert (values["std_red"], values["lightness_entropy"]) == (127.5, 1)


def test_opposite_hues_have_no_mean():
    values = qip.color_statistics(np.array([[[255, 0, 0], [0, 255, 255]]], np.uint8))
    assert undefined(values) == {"mean_hue", "std_hue"}


def test_a_picture_too_thin_to_resize():
    values = measured(np.random.default_rng(0).integers(0, 256, (1, 130_000, 3), np.uint8))
    defined = {*COLOR_ONLY, *qip.FAMILIES["cnn"], "balance", "dcm_distance", "dcm_x", "dcm_y"}
    assert undefined(values) == set(values) - defined


@pytest.mark.parametrize(("side", "defined"), [(7, 0), (8, 1), (16, 0), (27, 0), (28, 1), (32, 2)])
def test_small_pictures_have_the_fractal_dimensions_that_two_points_allow(side, defined):
    assert len(undefined(measured(photo(side, side), "fractal"))) == 2 - defined


@settings(max_examples=15)
@given(
    height=st.integers(1, 12) | st.integers(1, 300),
    width=st.integers(1, 12) | st.integers(1, 300),
    channels=st.sampled_from([(), (3,)]),
    layout=st.sampled_from(["fortran", "strided", "float", "uint16"]),
)
@example(height=1, width=1, channels=(3,), layout="float")
@example(height=2, width=2, channels=(), layout="uint16")
@example(height=6, width=7, channels=(3,), layout="fortran")
@example(height=3000, width=2, channels=(3,), layout="strided")
def test_any_shape_and_layout(height, width, channels, layout):
    pixels = np.random.default_rng(height).integers(0, 256, (height, width, *channels), np.uint8)
    other = {
        "fortran": np.asfortranarray(pixels),
        "strided": np.repeat(pixels[::-1], 2, axis=1)[::-1, ::2],
        "float": pixels / 255,
        "uint16": pixels * np.uint16(257),
    }[layout]
    other.flags.writeable = False
    values = measured(other)
    assert undefined(values).isdisjoint(COLOR_ONLY)
    np.testing.assert_array_equal(list(values.values()), list(measured(pixels).values()))


def test_each_column_alone_has_its_value_among_all():
    everything = measured(photo(200, 150))
    assert tuple(everything) == qip.select()
    for name in everything:
        assert measured(photo(200, 150), name)[name] == everything[name]


@pytest.mark.parametrize(
    ("metric", "kernels"),
    [
        ("size", set()),
        ("mean_red", {"color"}),
        ("fractal_dimension_3d", {"color", "boxes"}),
        ("fourier_slope_spehar", {"color", "rings"}),
        ("cnn_sparseness", {"alexnet"}),
    ],
)
def test_a_subset_runs_only_its_kernels(monkeypatch, metric, kernels):
    used, build = set(), _core._build
    monkeypatch.setattr(_core, "_build", lambda kernel, isa: used.add(kernel) or build(kernel, isa))
    measured(photo(200, 150), metric)
    assert used - {"pixels"} == kernels  # that one reads the picture


def test_threads_give_the_same_bits():
    pictures = [photo(200, 150), photo(161, 130)] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(measured, pictures)) == [measured(picture) for picture in pictures[:2]] * 2


@pytest.mark.parametrize(
    ("function", "metric"),
    [
        (qip.size_and_aspect, "size"),
        (qip.color_statistics, "color"),
        (qip.phog_statistics, "phog"),
        (qip.edge_entropy, "edges"),
        (qip.balance_and_symmetry, "balance"),
        (qip.fourier_slopes, "fourier"),
    ],
)
def test_family_functions(function, metric):
    assert function(photo(200, 150)) == measured(photo(200, 150), metric)


def test_fractal_functions_return_floats():
    rgb = photo(200, 150)
    assert [qip.fractal_dimension_2d(rgb), qip.fractal_dimension_3d(rgb)] == [
        *measured(rgb, "fractal").values()
    ]


@pytest.mark.parametrize(
    ("size", "parameters", "note"),
    [
        ((300, 399), {}, "enlarged for edges, cnn, fourier"),
        ((300, 400), {"phog_pixels": 120_001}, "enlarged for phog, cnn, fourier"),
        ((1024, 511), {}, "enlarged for cnn"),
        ((1024, 512), {}, None),
    ],
)
def test_notes_flag_enlarging_as_the_toolbox_does(size, parameters, note):
    metrics = ["complexity", "edge_density", "cnn_sparseness", "fourier_sigma"]
    assert measured(photo(*size), metrics, **parameters).notes == ((note,) if note else ())


def test_notes_start_with_the_picture_s_and_survive_pickling():
    values = pickle.loads(pickle.dumps(qip.measure(np.zeros((4, 4), np.uint8), "homogeneity")))
    assert values.notes == ("grey", "homogeneity undefined: a side is under 10 pixels")


def test_select():
    assert qip.select("size, dcm_x") == qip.select(["dcm_x", "size", "aspect_ratio"])
    with pytest.raises(InputError, match="Did you mean 'anisotropy'"):
        qip.select(["anisotrophy"])
    with pytest.raises(InputError, match="no column"):
        qip.select([])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"phog_bin": 8}, "Did you mean 'phog_bins'"),
        ({"phog_bins": 8.5}, "phog_bins must be a whole number"),
        ({"phog_bins": 257}, "phog_bins must be a whole number"),
        ({"phog_angle": 90}, "180, 360"),
        ({"phog_levels": 2, "phog_weights": [1, 1, 1]}, "one weight for each"),
        ({"phog_weights": [0, 0, 0]}, "not all 0"),
        ({"phog_weights": [1, -1, 1]}, "0 or more"),
        ({"fourier_cycles_min": 255}, "two bins"),
        ({"cnn_sparseness_grid": None}, "cnn_sparseness_grid"),
        ({"image_size_kind": "area"}, "Choose from"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        qip.measure(photo(8, 8), "size", **parameters)


@pytest.mark.parametrize("end", [0, 1])
def test_parameters_work_at_the_ends_of_their_ranges(end):
    ends = {f.name: f.metadata["range"][end] for f in fields(qip.Parameters) if "range" in f.metadata}
    ends |= {"fourier_bin_size": 1, "fourier_cycles_min": (1, 510)[end], "fourier_cycles_max": (3, 512)[end]}
    ends["phog_pixels"] = (4, None)[end]
    assert not undefined(measured(photo(200, 150), ["phog", "cnn", "fourier"], **ends))
