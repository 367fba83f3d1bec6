"""The modules that change each pixel's colour on its own: lightness, contrast, inversion and the channels."""

import numpy as np

from mscfast import _core
from mscfast.common.checks import Floats, Pixels
from mscfast.images.recolour import map_lab, recolour
from mscfast.uglifier.recipe import Recipe


def _lab_affine(recipe: Recipe) -> Floats:
    stretch = 4**recipe.contrast * (1 - 2 * recipe.invert_light_dark)
    return np.array(
        [
            [stretch, 0, 0, 50 * (1 - stretch + recipe.lightness)],
            [0, 1 - 2 * recipe.invert_red_green, 0, 0],
            [0, 0, 1 - 2 * recipe.invert_yellow_blue, 0],
        ]
    )


def adjust_tone(rgb: Pixels, recipe: Recipe, workers: int | None) -> Pixels:
    """Apply contrast, inversion and lightness, which together are one affine map of CIELAB."""
    affine = _lab_affine(recipe)
    return rgb if np.array_equal(affine, np.eye(3, 4)) else map_lab(rgb, affine, workers)


def mix_channels(rgb: Pixels, recipe: Recipe, workers: int | None) -> Pixels:
    """Apply gain, disabling, swapping and equalising, which together are one matrix."""
    gains = np.array([recipe.red_gain, recipe.green_gain, recipe.blue_gain])
    gains[["rgb".index(channel) for channel in recipe.disable]] = 0
    order = ["rgb".index(channel) for channel in recipe.swap]
    matrix = np.tile(gains / 3, (3, 1)) if recipe.equalise else np.diag(gains)[order]
    if np.array_equal(matrix, np.eye(3)):
        return rgb
    fixed = np.rint(matrix * 2**16).astype(np.int32)
    return recolour(rgb, lambda colours, out: _core.recolour.mix_channels(colours, out, fixed), workers)
