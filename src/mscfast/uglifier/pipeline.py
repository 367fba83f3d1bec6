"""Running a recipe's modules in their order."""

import numpy as np

from mscfast.common.checks import Pixels
from mscfast.common.threads import worker_count
from mscfast.images import ImageLike, as_picture
from mscfast.uglifier import colour, palettes, spatial
from mscfast.uglifier.recipe import Recipe, check_recipe


def apply(image: ImageLike, recipe: Recipe, *, workers: int | None = None) -> Pixels:
    """Edit a picture by a recipe. The same picture and recipe always give the same pixels.

    Parameters
    ----------
    image : path, Pillow image or array
        It is left as it is.
    recipe : Recipe
    workers : int, optional
        Threads for a picture of over a megapixel. The default is every CPU.

    Returns
    -------
    ndarray
        A new uint8 sRGB picture, height x width x 3.

    Raises
    ------
    InputError
        If the picture cannot be read, or ``recipe`` is no `Recipe`.

    References
    ----------
    Penacchio, Javed, Raducanu, Otazu and Parraga, "The Minimum Semantic Content (MSC) Dataset", Table 1.

    Examples
    --------
    >>> black = np.zeros((40, 60, 3), np.uint8)
    >>> edited = apply(black, Recipe(invert_light_dark=1, crop_width=0.5))
    >>> edited.shape, int(edited.min())
    ((40, 60, 3), 255)
    """
    check_recipe("recipe", recipe)
    workers = worker_count(workers)
    original = as_picture(image).rgb
    rgb = spatial.crop(original, recipe)
    if recipe.palette and recipe.palette_amount:
        rgb = palettes.exchange_palette(rgb, recipe.palette, recipe.palette_amount)
    rgb = colour.adjust_tone(rgb, recipe, workers)
    rgb = colour.mix_channels(rgb, recipe, workers)
    if recipe.phase_noise:
        rgb = spatial.add_phase_noise(rgb, recipe.phase_noise, recipe.seed, workers)
    if recipe.sharpness:
        rgb = spatial.change_sharpness(rgb, recipe.sharpness, workers)
    if recipe.noise:
        rgb = spatial.add_noise(rgb, recipe.noise, recipe.seed, workers)
    return rgb.copy() if np.may_share_memory(rgb, original) else rgb
