"""Writing files without replacing what a person has saved."""

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.outputs import whole_file


@contextmanager
def new_file(path: Path, *, inputs: Iterable[StrPath] = (), overwrite: bool = False) -> Iterator[Path]:
    """Act as `whole_file`, but refuse to replace a file with other contents unless told to."""
    with whole_file(path, inputs=inputs) as draft:
        yield draft
        if not overwrite and os.path.lexists(path) and not filecmp.cmp(draft, path, shallow=False):
            raise InputError(f"{path} exists with other contents, and was kept. Move it, or write elsewhere.")
