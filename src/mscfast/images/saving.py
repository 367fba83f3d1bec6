"""Saving pictures, singly or as a folder made from a set of originals."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from PIL import Image

from mscfast.common.checks import Pixels
from mscfast.common.errors import InputError, listing
from mscfast.common.files import StrPath
from mscfast.common.keeping import new_file
from mscfast.common.outputs import json_text, write_json
from mscfast.common.threads import map_chunks
from mscfast.images.limits import memory_gate
from mscfast.images.load import as_picture
from mscfast.images.opening import open_picture
from mscfast.images.sources import Source, find_pictures

FORMAT_VERSION = 1
SETTINGS = "settings.json"

_JPEG = {"format": "JPEG", "quality": 95, "subsampling": "4:4:4"}
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},  # packing harder would outlast the edit itself
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": {"format": "TIFF"},
    ".tiff": {"format": "TIFF"},
    ".bmp": {"format": "BMP"},
}


def save_picture(rgb: Pixels, path: Path, *, inputs: Iterable[StrPath] = (), overwrite: bool = False) -> None:
    """Write a picture as `new_file` does, in the format that its suffix names. Only JPEG loses anything."""
    if path.suffix.lower() not in _ENCODINGS:
        raise InputError(f"Cannot tell the format of {path}. End its name with one of {listing(_ENCODINGS)}.")
    with new_file(path, inputs=inputs, overwrite=overwrite) as draft:
        Image.fromarray(rgb).save(draft, **_ENCODINGS[path.suffix.lower()])


def find_originals(paths: StrPath | Iterable[StrPath], folder: Path) -> list[Source]:
    """Find the pictures to work on, leaving out what is in the folder that the work goes to."""
    output = folder.resolve()
    found = find_pictures(paths).require_some().sources
    originals = [source for source in found if not Path(source.path).resolve().is_relative_to(output)]
    if not originals:
        raise InputError(f"The pictures are in {folder}, where the results would go. Name another folder.")
    return originals


def check_inside(folder: Path, name: str) -> Path:
    """Return the path of ``name`` below ``folder``, unless a link or an archive's name leads elsewhere."""
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{name} would be written outside {folder}.")
    return folder / name


def claim_folder(folder: Path, names: Sequence[str], settings: Mapping[str, object]) -> None:
    """Record the settings in a new or empty folder, or check that it was begun with the same ones."""
    # Letter case does not tell files apart on Windows and macOS.
    uses = Counter(name.casefold() for name in names)
    if clashes := dict.fromkeys(name for name in names if uses[name.casefold()] > 1):
        raise InputError(f"Several pictures would be saved as {listing(clashes)}. Rename the originals.")
    for name in names:
        check_inside(folder, name)
    record, path = {"format_version": FORMAT_VERSION, **settings}, folder / SETTINGS
    if not any(folder.glob("[!.]*")):
        write_json(record, path)
    elif not path.is_file() or path.read_text("utf-8", "replace") != json_text(record):
        raise InputError(f"{folder} holds files that were not made with these settings. Name a new folder.")


@contextmanager
def _admitted(source: Source) -> Iterator[Pixels]:
    with open_picture(source) as header:
        pixels = header.width * header.height
    with memory_gate.admit(pixels):
        yield as_picture(source).rgb


def for_each_picture(
    sources: Sequence[Source],
    work: Callable[[Source, Pixels], None],
    workers: int | None,
    progress: Callable[[int, int], None] | None,
) -> dict[str, str]:
    """Call ``work(source, rgb)`` on threads, and return the message of each picture that failed, by name."""
    done = 0
    counting = Lock()

    def attempt(index: int, _stop: int) -> str:
        nonlocal done
        try:
            with _admitted(sources[index]) as rgb:
                work(sources[index], rgb)
        except InputError as error:
            return str(error)
        finally:
            with counting:
                done += 1
                if progress:
                    progress(done, len(sources))
        return ""

    messages = map_chunks(attempt, len(sources), 1, workers)
    if all(messages):
        raise InputError(f"Every picture failed. The first was {sources[0].name}: {messages[0]}")
    return {source.name: message for source, message in zip(sources, messages, strict=True) if message}
