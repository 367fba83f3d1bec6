"""People's edits, and the files in which the app keeps them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mscfast.common.checks import Pixels, one_of
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.keeping import new_file
from mscfast.images import Source
from mscfast.images.saving import check_inside, save_picture
from mscfast.uglifier.recipe import Recipe, check_recipe

INTENTS = ("beautified", "uglified")

_SAVED = re.compile(r"(?P<scene>.+)_uglifier(_\d+)?\.json", re.S)


@dataclass(frozen=True)
class Edit:
    """A person's edit of one original.

    Parameters
    ----------
    scene : str
        The original's name without its suffix, such as "385" or "coast/385".
    category : {"beautified", "uglified"}
    recipe : Recipe
    """

    scene: str
    category: str
    recipe: Recipe

    def __post_init__(self) -> None:
        one_of("category", self.category, INTENTS)
        check_recipe("recipe", self.recipe)


def edit_names(scene: str) -> Iterable[str]:
    """Yield the names, without suffix, of a scene's edits: MSC's for the first, then numbered ones."""
    yield f"{scene}_uglifier"
    yield from (f"{scene}_uglifier_{number}" for number in count(2))


def save_edit(edit: Edit, rgb: Pixels, folder: Path) -> Path:
    """Save an edited picture and its recipe under the first free name, and return the picture's path."""
    for name in edit_names(edit.scene):
        picture, recipe = (check_inside(folder, f"{edit.category}/{name}{end}") for end in (".png", ".json"))
        if not (os.path.lexists(picture) or os.path.lexists(recipe)):
            break
    # The recipe appears first: it can make the picture again, but not the other way round.
    save_recipe(edit.recipe, recipe)
    save_picture(rgb, picture)
    return picture


def save_recipe(
    recipe: Recipe, path: Path, *, inputs: Iterable[StrPath] = (), overwrite: bool = False
) -> None:
    """Write a recipe as `new_file` does."""
    with new_file(path, inputs=inputs, overwrite=overwrite) as draft:
        draft.write_text(recipe.to_json() + "\n", encoding="utf-8")


def is_saved_edit(source: Source) -> bool:
    """Say whether `save_edit` wrote a picture. Edits are often saved below the folder of their originals."""
    recipe = Path(source.path).with_suffix(".json")
    return bool(_SAVED.fullmatch(recipe.name)) and recipe.exists()


def _json_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("[!.]*.json"), key=Path.as_posix)


def find_edits(folder: StrPath) -> list[Edit]:
    """Read the edits that ``mscfast app`` saved: the recipes below ``beautified/`` and ``uglified/``."""
    edits = []
    for category in INTENTS:
        for path in _json_files(below := Path(folder, category)):
            if not (saved := _SAVED.fullmatch(path.relative_to(below).as_posix())):
                raise InputError(f"{path} does not say which original it edits, as 7_uglifier.json would.")
            edits.append(Edit(saved["scene"], category, Recipe.load(path)))
    if not edits:
        raise InputError(f"{folder} has no recipes in a folder named beautified or uglified.")
    return edits


def find_recipes(path: StrPath) -> list[Recipe]:
    """Read one recipe to replay, or all below a folder but those that it holds in ``beautified/``."""
    path = Path(path)
    files = _json_files(path) if path.is_dir() else [path]
    recipes = [Recipe.load(file) for file in files if "beautified" not in file.relative_to(path).parts]
    if not recipes:
        raise InputError(f"{path} has no recipes (.json files) to replay.")
    return recipes
