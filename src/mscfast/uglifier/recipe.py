"""The record of an edit."""

import json
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from mscfast.common.checks import one_of, real_number, whole_number
from mscfast.common.errors import InputError, suggestion
from mscfast.uglifier.controls import SLIDERS, SWAPS
from mscfast.uglifier.palettes import palette_colours

VERSION = 2
MAX_EDITOR_LENGTH = 100
MAX_SEED = 2**53 - 1  # what every reader of JSON holds exactly


@dataclass(frozen=True, kw_only=True, repr=False)
class Recipe:
    """Settings of the Uglifier, which fit a picture of any size. The defaults change no pixel.

    The modules are those of Penacchio et al., "The Minimum Semantic Content (MSC) Dataset", Table 1, and run
    in the order below. The formulas are this package's own.

    Parameters
    ----------
    crop_width, crop_height : float, 0.05 to 1
        The share of the width and of the height that is kept.
    crop_x, crop_y : float, 0 to 1
        Where that part lies, from the left or top to the right or bottom.
    keep_size : bool
        Enlarges the part to the picture's own size, so that size does not tell an edit from an original.
        The smaller of the two shares then counts for both sides, which keeps the part undistorted.
    palette : str, optional
        "reddish", "bluish", "greenish", "whitish", or what `palette_of` returns for any picture.
    palette_amount : float, 0 to 1
        How far colours move towards the palette.
    contrast : float, -1 to 1
        Multiplies the distance of L* from 50 by ``4 ** contrast``.
    saturation : float, -1 to 1
        Multiplies a* and b* by ``1 + saturation``.
    invert_light_dark, invert_red_green, invert_yellow_blue : float, 0 to 1
        Flattens L* (about 50), a* or b* at 0.5, and reverses it at 1.
    lightness : float, -1 to 1
        Adds ``50 * lightness`` to L*.
    red_gain, green_gain, blue_gain : float, 0 to 2
        Multiplies a channel.
    disable : str
        The channels to set to zero, such as "g" or "rb".
    swap : str
        The channels that become red, green and blue, such as "bgr".
    equalise : bool
        Replaces each channel by the mean of the three.
    phase_noise : float, 0 to 1
        Turns each Fourier phase by a random angle within ``±180° * phase_noise``.
    sharpness : float, -1 to 1
        Below 0, a Gaussian blur with σ up to 2% of the shorter side. Above 0, unsharp masking.
    noise : float, 0 to 1
        Adds Gaussian noise with an SD of ``64 * noise`` levels.
    seed : int
        Fixes both kinds of noise.
    editor : str
        Who made the edit. It changes no pixel.
    version : {1, 2}
        The version of these formulas. Version 1 leaves a cropped part small, whatever ``keep_size`` says.

    Raises
    ------
    InputError
        If a setting is out of its range.

    Examples
    --------
    >>> recipe = Recipe(phase_noise=1.0, seed=4)
    >>> recipe.to_json()
    '{"version": 2, "phase_noise": 1.0, "seed": 4}'
    >>> Recipe.from_json(recipe.to_json()) == recipe
    True
    """

    crop_width: float = 1.0
    crop_height: float = 1.0
    crop_x: float = 0.5
    crop_y: float = 0.5
    keep_size: bool = True
    palette: str | None = None
    palette_amount: float = 1.0
    contrast: float = 0.0
    saturation: float = 0.0
    invert_light_dark: float = 0.0
    invert_red_green: float = 0.0
    invert_yellow_blue: float = 0.0
    lightness: float = 0.0
    red_gain: float = 1.0
    green_gain: float = 1.0
    blue_gain: float = 1.0
    disable: str = ""
    swap: str = "rgb"
    equalise: bool = False
    phase_noise: float = 0.0
    sharpness: float = 0.0
    noise: float = 0.0
    seed: int = 0
    editor: str = ""
    version: int = VERSION

    def __post_init__(self) -> None:
        _check_version(self.version)
        checked: dict[str, object] = {
            name: real_number(name, getattr(self, name), low, high) for name, low, high, *_ in SLIDERS
        }
        checked["seed"] = whole_number("seed", self.seed, 0, MAX_SEED)
        checked["swap"] = one_of("swap", self.swap, SWAPS)
        if not isinstance(self.disable, str) or set(self.disable) - set("rgb"):
            raise InputError(f"disable must be some of the letters r, g and b, not {self.disable!r}.")
        checked["disable"] = "".join(channel for channel in "rgb" if channel in self.disable)
        for name in ("equalise", "keep_size"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        editor = self.editor
        if not isinstance(editor, str) or len(editor) > MAX_EDITOR_LENGTH or not editor.isprintable():
            raise InputError(f"editor must be one line of up to {MAX_EDITOR_LENGTH} characters.")
        if self.palette is not None:
            palette_colours(self.palette)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{name}={value!r:.40}' for name, value in self.settings().items())})"

    @property
    def zooms(self) -> bool:
        """Whether a cropped part is enlarged to the picture's size."""
        return self.keep_size and self.version > 1

    def settings(self) -> dict[str, Any]:
        """Return the settings that differ from their defaults."""
        return {
            name: value for name, default in DEFAULTS.items() if (value := getattr(self, name)) != default
        }

    def to_json(self) -> str:
        """Return the recipe as one line of JSON."""
        return json.dumps({"version": self.version} | self.settings())

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        """Make a recipe from a mapping, refusing an unknown name with the nearest known one."""
        for name in settings:
            if name not in DEFAULTS:
                raise InputError(f"A recipe has no setting {name!r}. {suggestion(name, DEFAULTS)}")
        return cls(**settings)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote."""
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The recipe is not JSON: {error}.") from error
        if not isinstance(record, dict) or "version" not in record:
            raise InputError(
                f'A recipe is a JSON object with a version: {{"version": {VERSION}, "noise": 0.5}}.'
            )
        _check_version(record["version"])
        return cls.from_settings(record)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a recipe from a JSON file."""
        try:
            return cls.from_json(Path(path).read_bytes())
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def _check_version(version: object) -> None:
    if type(version) is not int or not 1 <= version <= VERSION:
        raise InputError(f"The recipe's version is {version!r}, but this mscfast reads 1 to {VERSION}.")


def check_recipe(name: str, recipe: object) -> Recipe:
    """Return ``recipe`` if it is one."""
    if not isinstance(recipe, Recipe):
        raise InputError(f"{name} must be a Recipe, not {recipe!r:.60}. Recipe.load reads one from a file.")
    return recipe


DEFAULTS = {setting.name: setting.default for setting in fields(Recipe)}
