"""Each family of image properties, by the functions of the Aesthetics Toolbox."""

import os
import sys
import time
from importlib import import_module

import numpy as np
import pytest
from skimage.color import rgb2hsv, rgb2lab

from tests.qip.support import gray_of


def toolbox_module(name):
    """Import a module of the checkout that QIP_TOOLBOX names, or skip the benchmark."""
    if not (folder := os.environ.get("QIP_TOOLBOX")):
        pytest.skip("QIP_TOOLBOX names no checkout of the toolbox")
    if folder not in sys.path:
        sys.path.append(folder)
    return import_module(f"AT.{name}")


def named(names, *values):
    return dict(zip(names.split(), map(float, values), strict=True))


def color(module, rgb, _):
    lab, hsv = rgb2lab(rgb), rgb2hsv(rgb)
    values = {}
    for plane, channels in (rgb, "red green blue"), (lab, "lab_l lab_a lab_b"), (hsv, "hue saturation value"):
        for kind, function in ("mean", module.mean_channels), ("std", module.std_channels):
            values |= {f"{kind}_{name}": value for name, value in named(channels, *function(plane)).items()}
    entropies = (module.shannonentropy_channels(plane[..., 0]) for plane in (lab, hsv))
    names = "mean_hue std_hue rms_contrast lightness_entropy color_entropy"
    return values | named(names, *module.circ_stats(hsv), values["std_lab_l"], *entropies)


def phog(module, rgb, _):
    return named("phog_self_similarity complexity anisotropy", *module.PHOGfromImage(rgb))


def edges(module, rgb, _):
    values = module.do_first_and_second_order_entropy_and_edge_density(gray_of(rgb))
    return named("edge_entropy_first edge_entropy_second edge_density", *values)


def balance(module, rgb, _):
    gray = gray_of(rgb)
    values = module.Mirror_symmetry(gray), *module.DCM(gray), module.Balance(gray), module.Homogeneity(gray)
    return named("mirror_symmetry dcm_distance dcm_x dcm_y balance homogeneity", *values)


def cnn(module, rgb, weights):
    responses = module.conv2d(rgb, *weights)
    maps = {grid: module.max_pooling(responses, grid)[1] for grid in (1, 8, 12, 22)}
    return named(
        "cnn_symmetry_lr cnn_symmetry_ud cnn_symmetry_lrud "
        "cnn_self_similarity cnn_sparseness cnn_variability",
        *module.CNN_symmetry(rgb, *weights),
        module.CNN_selfsimilarity(maps[1], maps[8]),
        module.CNN_Variance(maps[22], "sparseness"),
        module.CNN_Variance(maps[12], "variability"),
    )


def fourier(module, rgb, _):
    gray = gray_of(rgb)
    values = named("fourier_sigma fourier_slope_redies", *module.fourier_redies(gray))
    values["fourier_slope_spehar"] = module.fourier_slope_branka_Spehar_Isherwood(gray)
    if min(gray.shape) >= 128:  # it fails on smaller pictures
        values["fourier_slope_mather"] = module.fourier_slope_mather(rgb)
    return values


def fractal(module, rgb, _):
    gray = gray_of(rgb)
    values = module.fractal_dimension_2d(gray), module.fractal_dimension_3d(gray)
    return named("fractal_dimension_2d fractal_dimension_3d", *values)


FAMILIES = {
    color: "color_and_simple_qips",
    phog: "PHOG_qips",
    edges: "edge_entropy_qips",
    balance: "balance_qips",
    cnn: "CNN_qips",
    fourier: "fourier_qips",
    fractal: "fractal_dimension_qips",
}


def run_toolbox(rgb, weights):
    """Return all the values but size, and the seconds that each family took."""
    values, seconds = {}, {}
    for family, name in FAMILIES.items():
        module = toolbox_module(name)
        with np.errstate(all="ignore"):
            start = time.perf_counter()
            values |= family(module, rgb, weights)
        seconds[family.__name__] = time.perf_counter() - start
    return values, seconds
