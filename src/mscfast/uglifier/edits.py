"""People's edits, and the files in which the app keeps them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mscfast.common.checks import Pixels, one_of
from mscfast.common.drafts import clear_drafts
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.keeping import add_file, new_file
from mscfast.data.names import PictureName, parse_name
from mscfast.images import Source
from mscfast.images.encoding import encode
from mscfast.images.saving import check_inside
from mscfast.uglifier.recipe import Recipe, check_recipe

INTENTS = ("beautified", "uglified")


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


def save_edit(edit: Edit, rgb: Pixels, folder: Path) -> Path:
    """Save an edited picture and its recipe under the first free name, and return the picture's path.

    An edit that is already there gets no second copy.
    """
    text = _text(edit.recipe)
    for number in count(1):
        name = f"{edit.category}/{PictureName(edit.scene, 'edit', number).stem}"
        picture, recipe = (check_inside(folder, name + suffix) for suffix in (".png", ".json"))
        is_same = recipe.is_file() and recipe.read_bytes() == text
        if is_same or not (os.path.lexists(picture) or os.path.lexists(recipe)):
            break
    # The recipe appears first: it can make the picture again, but not the other way round.
    add_file(text, recipe)
    clear_drafts(recipe.parent)
    add_file(encode(rgb, picture)[0], picture)
    return picture


def _text(recipe: Recipe) -> bytes:
    return f"{recipe.to_json()}\n".encode()


def save_recipe(
    recipe: Recipe, path: Path, *, inputs: Iterable[StrPath] = (), overwrite: bool = False
) -> None:
    """Write a recipe as `new_file` does."""
    with new_file(path, inputs=inputs, overwrite=overwrite) as draft:
        draft.write_bytes(_text(recipe))


def is_saved_edit(source: Source) -> bool:
    """Say whether `save_edit` wrote a picture. Edits are often saved below the folder of their originals."""
    return parse_name(source.name).kind == "edit" and Path(source.path).with_suffix(".json").exists()


def _json_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("[!.]*.json"), key=Path.as_posix)


def recipe_files(folder: StrPath) -> Iterator[tuple[str, PictureName, Path]]:
    """Yield the category, name and path of each recipe below ``beautified/`` and ``uglified/``."""
    for category in INTENTS:
        for path in _json_files(below := Path(folder, category)):
            yield category, parse_name(path.relative_to(below).with_suffix("").as_posix()), path


def find_edits(folder: StrPath) -> list[Edit]:
    """Return the edits that ``mscfast app`` saved in a folder. Raises `InputError` for none, or a bad one."""
    edits = []
    for category, name, path in recipe_files(folder):
        if name.kind != "edit":
            raise InputError(f"{path} does not say which original it edits, as 7_uglifier.json would.")
        edits.append(Edit(name.scene, category, Recipe.load(path)))
    if not edits:
        raise InputError(f"{folder} has no recipes in a folder named beautified or uglified.")
    return edits


def find_recipes(path: StrPath) -> list[Recipe]:
    """Read one recipe to replay, or all below a folder but those that it holds in ``beautified/``.

    Returns
    -------
    list of Recipe

    Raises
    ------
    InputError
        If there is none, or one cannot be read.
    """
    path = Path(path)
    files = _json_files(path) if path.is_dir() else [path]
    recipes = [Recipe.load(file) for file in files if "beautified" not in file.relative_to(path).parts]
    if not recipes:
        raise InputError(f"{path} has no recipes (.json files) to replay.")
    return recipes
