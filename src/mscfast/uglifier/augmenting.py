"""Building a picture set as MSC was built: originals, people's edits, and those edits replayed at random."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mscfast.common.checks import Pixels, one_of, whole_number
from mscfast.common.errors import InputError, listing
from mscfast.common.files import StrPath, split_picture_suffix
from mscfast.common.keeping import new_file
from mscfast.common.threads import worker_count
from mscfast.images import Source
from mscfast.images.saving import claim_folder, find_originals, for_each_picture, save_picture
from mscfast.tables.write import write_delimited
from mscfast.uglifier.draws import Purpose, draws
from mscfast.uglifier.edits import Edit, edit_names, is_saved_edit
from mscfast.uglifier.pipeline import apply
from mscfast.uglifier.recipe import MAX_SEED, Recipe, check_recipe

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "manifest.csv"


class _Row(NamedTuple):
    image: str
    category: str
    scene: str
    recipe: str


@dataclass(frozen=True)
class Augmented:
    """What `augment` made.

    Attributes
    ----------
    manifest : DataFrame
        A row for each picture of the set: ``image``, ``category``, ``scene``, and ``recipe`` as JSON.
    failures : dict
        Why an original with its edits, or the manifest's file, was not written, by its name.
    """

    manifest: "pd.DataFrame"
    failures: dict[str, str]


def _scene(source: Source) -> str:
    return split_picture_suffix(source.name)[0]


def _hand_made(scenes: Sequence[str], edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    by_scene: dict[str, list[Edit]] = {}
    for scene in scenes:
        if scene in by_scene:
            raise InputError(f"Two originals are named {scene}, apart from their suffix. Rename one.")
        by_scene[scene] = []
    edits = list(edits)
    if lost := dict.fromkeys(edit.scene for edit in edits if edit.scene not in by_scene):
        raise InputError(
            f"There are edits of {listing(lost)}, but no such originals among {listing(scenes, 3)}."
        )
    for edit in edits:
        by_scene[edit.scene].append(edit)
    return by_scene


def _automatic(
    hand_made: dict[str, list[Edit]], recipes: Iterable[Recipe] | None, count: int | None, seed: int
) -> dict[str, Recipe]:
    """Choose scenes at random, those without an edit first, and give each a recipe with a seed of its own."""
    scenes, edited = list(hand_made), [bool(edits) for edits in hand_made.values()]
    if recipes is None:
        recipes = (
            edit.recipe for edits in hand_made.values() for edit in edits if edit.category == "uglified"
        )
    pool = [check_recipe("each of recipes", recipe) for recipe in recipes]
    count = edited.count(False) if count is None else whole_number("count", count, 0, len(scenes))
    if count and not pool:
        raise InputError("There is no recipe to replay. Give recipes, or edits that were saved as uglified.")
    chosen = np.lexsort((draws(seed, Purpose.ORDER, len(scenes)), np.array(edited)))[:count].tolist()
    picks, seeds = (draws(seed, purpose, count).tolist() for purpose in (Purpose.RECIPES, Purpose.SEEDS))
    return {
        scenes[index]: replace(pool[pick * len(pool) >> 64], seed=own_seed & MAX_SEED)
        for index, pick, own_seed in zip(chosen, picks, seeds, strict=True)
    }


def _rows(source: Source, edits: Sequence[Edit], automatic: Recipe | None, format: str | None) -> list[_Row]:
    scene, suffix = split_picture_suffix(source.name)
    format = format or ("jpg" if suffix.startswith(".j") else "png")
    rows = [_Row(source.name, "original", scene, "")]
    for edit, name in zip(edits, edit_names(scene), strict=False):
        rows.append(_Row(f"{name}.{format}", edit.category, scene, edit.recipe.to_json()))
    if automatic:
        above, slash, stem = scene.rpartition("/")
        rows.append(
            _Row(f"{above}{slash}random_{stem}.{format}", "auto-uglified", scene, automatic.to_json())
        )
    return rows


def augment(
    originals: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    edits: Iterable[Edit] = (),
    recipes: Iterable[Recipe] | None = None,
    count: int | None = None,
    seed: int = 0,
    format: str | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Augmented:
    """Fill a folder with originals, people's edits and automatic edits, and list them in ``manifest.csv``.

    As in MSC, ``7.jpg`` is an original, ``7_uglifier.jpg`` a person's edit of it and ``random_7.jpg`` an
    automatic one. Originals are copied byte for byte. No file with other contents is ever replaced.

    Parameters
    ----------
    originals : path or list of paths
        Pictures, folders or zip archives. Edits that the app saved among them are passed over.
    folder : path
        New or empty, or begun by the same call.
    edits : list of Edit
        People's edits, such as `find_edits` reads.
    recipes : list of Recipe, optional
        Those to replay at random, each time with a new seed. The default is those of the uglified edits.
    count : int, optional
        The number of automatic edits, at most one for each original. Originals without an edit are drawn
        first, and the default is their number.
    seed : int
    format : {"jpg", "png"}, optional
        Of the edits. By default that of a JPEG is a JPEG, and any other a PNG.
    workers : int, optional
    progress : callable, optional
        Called with the number of originals done, and their total.

    Returns
    -------
    Augmented

    References
    ----------
    Penacchio, Javed, Raducanu, Otazu and Parraga, "The Minimum Semantic Content (MSC) Dataset", Methods.

    Examples
    --------
    >>> import tempfile
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as place:
    ...     Image.new("RGB", (60, 40), "teal").save(f"{place}/7.jpg")
    ...     made = augment(f"{place}/7.jpg", f"{place}/set", recipes=[Recipe(noise=0.5)])
    >>> made.manifest.image.tolist()
    ['7.jpg', 'random_7.jpg']
    """
    import pandas as pd

    folder, workers = Path(folder), worker_count(workers)
    format = None if format is None else one_of("format", format, ("jpg", "png"))
    sources = [source for source in find_originals(originals, folder) if not is_saved_edit(source)]
    if not sources:
        raise InputError("The pictures are all edits that the app saved. Name the folder of their originals.")
    hand_made = _hand_made([*map(_scene, sources)], edits)
    automatic = _automatic(hand_made, recipes, count, whole_number("seed", seed, 0, MAX_SEED))
    plan = {
        one.name: _rows(one, hand_made[_scene(one)], automatic.get(_scene(one)), format) for one in sources
    }
    planned = [row for rows in plan.values() for row in rows]
    digest = hashlib.sha256(ascii(planned).encode()).hexdigest()
    claim_folder(folder, [row.image for row in planned], {"command": "augment", "seed": seed, "plan": digest})

    def make(source: Source, rgb: Pixels) -> None:
        with new_file(folder / source.name) as draft, source.open() as original, draft.open("wb") as copy:
            shutil.copyfileobj(original, copy)
        for row in plan[source.name][1:]:
            save_picture(apply(rgb, Recipe.from_json(row.recipe), workers=workers), folder / row.image)

    failures = for_each_picture(sources, make, workers, progress)
    made = [row for name, rows in plan.items() if name not in failures for row in rows]
    try:
        with new_file(folder / MANIFEST) as draft:
            write_delimited(draft, _Row._fields, made)
    except InputError as error:
        failures[MANIFEST] = str(error)
    return Augmented(pd.DataFrame(made), failures)
