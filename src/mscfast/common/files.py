"""What the readers of pictures and of tables both know about files."""

import os
from pathlib import Path
from typing import TypeAlias

from mscfast.common.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]

PICTURE_FORMATS = "JPEG, PNG, TIFF, WebP, HEIC, AVIF, JPEG 2000, BMP, GIF or PNM"
PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"}
    | {".pnm", ".pbm", ".pgm", ".ppm"}
    | {".heic", ".heif", ".hif", ".avif", ".mpo", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx"}
)
MAX_INPUT_BYTES = 2 * 1024**3


def split_picture_suffix(name: str) -> tuple[str, str]:
    """Split a name into its stem and its picture suffix in lower case, which is empty if it has none."""
    stem, dot, suffix = name.rpartition(".")
    suffix = dot + suffix.lower()
    return (stem, suffix) if suffix in PICTURE_SUFFIXES else (name, "")


def file_stamp(path: StrPath) -> str:
    """Return a text that changes whenever the file does."""
    status = os.stat(path)  # noqa: PTH116  (called for each picture, and twice as quick)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def read_bytes(path: Path) -> bytes:
    """Return the contents of a table or list."""
    try:
        if path.stat().st_size > MAX_INPUT_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_INPUT_BYTES // 1024**3} GB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
