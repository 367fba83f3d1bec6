"""Writing files so that each appears whole or not at all, and none replaces an input."""

import json
import math
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mscfast.common.errors import InputError
from mscfast.common.files import StrPath


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_writable(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Make the file's folder, and refuse a path that cannot be written or is one of ``inputs``."""
    path = Path(path)
    with _naming(path):
        if path.exists():
            if not path.is_file():
                raise InputError(f"Cannot write {path}: it is not a file.")
            if any(Path(given).exists() and path.samefile(given) for given in inputs):
                raise InputError(
                    f"{path} is an input, and inputs are never overwritten. Name another output."
                )
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()


@contextmanager
def whole_file(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, and move what was written there to ``path`` on success."""
    check_writable(path, inputs=inputs)
    target = Path(path).resolve()
    draft = target.with_name(f".mscfast-{secrets.token_hex(8)}{Path(path).suffix}")
    try:
        with _naming(Path(path)):
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _plain(value: object) -> object:
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        value = value.to_dict("records")
    elif hasattr(value, "to_dict"):
        value = value.to_dict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def json_text(value: object) -> str:
    """Return strict JSON: arrays become lists, a DataFrame a list of rows, and NaN null."""
    return json.dumps(_plain(value), indent=1, allow_nan=False) + "\n"


def write_json(value: object, path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Write ``value`` as `json_text` gives it."""
    with whole_file(path, inputs=inputs) as draft:
        draft.write_text(json_text(value), encoding="utf-8")
