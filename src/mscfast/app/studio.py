"""What the app does with pictures, apart from HTTP."""

import io
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from threading import Lock
from typing import IO, Any

import numpy as np

from mscfast.common.checks import Pixels
from mscfast.common.errors import InputError
from mscfast.common.files import split_picture_suffix
from mscfast.common.outputs import check_writable
from mscfast.common.threads import as_worker
from mscfast.images import Found, Source, as_picture, find_pictures
from mscfast.images.limits import MAX_MEGAPIXELS
from mscfast.images.prepare import resize
from mscfast.qip.batch import Batch
from mscfast.qip.measuring import measure_picture
from mscfast.uglifier import Edit, Recipe, apply
from mscfast.uglifier.edits import is_saved_edit, recipe_files, save_edit
from mscfast.uglifier.recipe import VERSION

PREVIEW_PIXELS = 1_000_000  # MSC's largest pictures, 800 x 1,200, are shown as they are


@dataclass(frozen=True)
class _Dropped(Source):
    data: bytes = b""

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.data)


@lru_cache(maxsize=2)
def _decoded(source: Source, _stamp: str) -> tuple[Pixels, Pixels]:
    rgb = as_picture(source).rgb
    return rgb, resize(rgb, pixels=PREVIEW_PIXELS) if rgb.size > 3 * PREVIEW_PIXELS else rgb


class Studio:
    """The pictures that the app was given, and the folder that it saves to. Pictures go by their position."""

    def __init__(
        self, paths: Sequence[Path], output: Path, *, editor: str = "", hide_properties: bool = False
    ) -> None:
        self.output, self.editor = output.resolve(), Recipe(editor=editor).editor
        self.found = find_pictures(paths).require_some() if paths else Found()
        found = self.found.sources
        # A list of paths gives the files that it lists; a folder gives only what is really inside it.
        folders = [path.resolve() for path in paths if path.is_dir()]
        inside = [source for source in found if not _leaves(Path(source.path), folders)]
        self.linked_out = len(found) - len(inside)
        self.sources = [source for source in inside if not is_saved_edit(source)]
        if paths and not self.sources:
            raise InputError("The pictures are all saved edits, or links to other folders.")
        if self.sources:
            check_writable(self.output / "edit.png")
        elif hide_properties:
            raise InputError("With no pictures to edit and no properties to show, the page would be empty.")
        # With the properties hidden, nothing asks for the weights that some of them need.
        self.batch = Batch.plan("size" if hide_properties else None, False, MAX_MEGAPIXELS, {})
        self.hides_properties = hide_properties
        self._decoding, self._saving, self._measuring = Lock(), Lock(), Lock()
        apply(np.zeros((2, 2), np.uint8), Recipe(phase_noise=1))  # imports the FFT before a slider needs it

    def _pixels(self, index: int) -> tuple[Pixels, Pixels]:
        """Return a picture, and its copy for the preview."""
        if not 0 <= index < len(self.sources):
            raise InputError(f"There is no picture number {index + 1}.")
        with self._decoding:
            return _decoded(self.sources[index], self.sources[index].stamp())

    def preview(self, index: int, recipe: Recipe) -> Pixels:
        """Return an edit, reduced if the picture is large."""
        return apply(self._pixels(index)[1], recipe, workers=1)

    def properties(self, index: int, recipe: Recipe) -> dict[str, Any]:
        """Measure an edit at full size, as it would be saved. It takes one CPU, and leaves the rest free."""
        batch = self.batch
        with self._measuring, as_worker():
            picture = as_picture(apply(self._pixels(index)[0], recipe))
            values = measure_picture(picture, batch.names, batch.parameters, batch.weights)
        return {"values": [_defined(values[name]) for name in batch.names], "notes": "; ".join(values.notes)}

    def dropped_row(self, name: str, data: bytes) -> list[Any]:
        """Return the row that ``mscfast qip`` would write for a file, with None for a missing value."""
        name, *values, notes, error = self.batch.row(_Dropped(name, "", data=data))
        return [name, *map(_defined, values), notes, error]

    def save(self, index: int, recipe: Recipe, category: str) -> Path:
        """Save an edit at full size with its recipe, under a new name."""
        rgb = self._pixels(index)[0]
        edit = Edit(self._scene(index), category, replace(recipe, editor=self.editor or recipe.editor))
        if np.array_equal(edited := apply(rgb, recipe), rgb):
            raise InputError(f"The picture is unchanged, so it is not saved as {category}.")
        with self._saving:
            return save_edit(edit, edited, self.output)

    def _scene(self, index: int) -> str:
        return split_picture_suffix(self.sources[index].name)[0]

    def saved_edits(self) -> list[dict[str, Any]]:
        """Return the position, category and recipe of each edit in the output folder, oldest first."""
        positions = {self._scene(index): index for index in range(len(self.sources))}
        saved = []
        for category, name, path in recipe_files(self.output):
            with suppress(InputError, OSError):  # `augment` names a damaged one
                if name.kind == "edit" and name.scene in positions:
                    recipe = Recipe.load(path)
                    settings = asdict(replace(recipe, keep_size=recipe.zooms, version=VERSION))
                    edit = {"index": positions[name.scene], "category": category, "recipe": settings}
                    saved.append((path.stat().st_mtime_ns, edit))
        return [edit for _, edit in sorted(saved, key=itemgetter(0))]


def _is_below(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _leaves(path: Path, folders: Sequence[Path]) -> bool:
    return _is_below(path, folders) and not _is_below(path.resolve(), folders)


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None
