"""Writing files without replacing what a person has saved."""

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mscfast.common.drafts import draft_in
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.outputs import naming_write_faults, whole_file


def _kept(path: Path) -> InputError:
    return InputError(f"{path} exists with other contents, and was kept. Move it, or write elsewhere.")


@contextmanager
def new_file(path: Path, *, inputs: Iterable[StrPath] = (), overwrite: bool = False) -> Iterator[Path]:
    """Act as `whole_file`, but refuse to replace a file with other contents unless told to."""
    with whole_file(path, inputs=inputs) as draft:
        yield draft
        if not overwrite and os.path.lexists(path) and not filecmp.cmp(draft, path, shallow=False):
            raise _kept(path)


def _add(data: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with draft_in(path.parent) as draft:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        try:
            os.link(draft, path)  # unlike a rename, it fails if someone else came first
        except OSError:
            if not os.path.lexists(path):  # the file system has no links
                draft.rename(path)


def add_file(data: bytes, path: Path) -> None:
    """Make a whole file appear, unless it is there already. One with other contents is kept, and an error.

    This is `new_file` for the many files of one folder: it leaves `clear_drafts` to the caller.
    """
    with naming_write_faults(path):
        if not os.path.lexists(path):
            _add(data, path)
        if not path.is_file() or path.stat().st_size != len(data) or path.read_bytes() != data:
            raise _kept(path)
