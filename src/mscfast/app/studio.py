"""What the app does with pictures, apart from HTTP."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import IO, Any

import numpy as np

from mscfast.common.checks import Pixels
from mscfast.common.errors import InputError
from mscfast.common.files import split_picture_suffix
from mscfast.common.outputs import check_writable
from mscfast.common.threads import as_worker
from mscfast.images import Source, as_picture, find_pictures
from mscfast.images.limits import MAX_MEGAPIXELS
from mscfast.images.prepare import resize
from mscfast.qip.batch import Batch
from mscfast.qip.measuring import measure_picture
from mscfast.uglifier import Edit, Recipe, apply
from mscfast.uglifier.edits import is_saved_edit, save_edit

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

    def __init__(self, paths: Sequence[Path], output: Path) -> None:
        self.output = output.resolve()
        found = find_pictures(paths).require_some().sources if paths else []
        # A list of paths gives the files that it lists; a folder gives only what is really inside it.
        folders = [path.resolve() for path in paths if path.is_dir()]
        inside = [source for source in found if not _leaves(Path(source.path), folders)]
        self.linked_out = len(found) - len(inside)
        self.sources = [source for source in inside if not is_saved_edit(source)]
        if paths and not self.sources:
            raise InputError("The pictures are all saved edits, or links to other folders.")
        if self.sources:
            check_writable(self.output / "edit.png")
        self.batch = Batch.plan(None, False, MAX_MEGAPIXELS, {})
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
        edit = Edit(split_picture_suffix(self.sources[index].name)[0], category, recipe)
        with self._saving:
            return save_edit(edit, apply(rgb, recipe), self.output)


def _is_below(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _leaves(path: Path, folders: Sequence[Path]) -> bool:
    return _is_below(path, folders) and not _is_below(path.resolve(), folders)


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None
