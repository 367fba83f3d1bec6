"""Finding the pictures in files, folders, lists of paths and zip archives, and naming each."""

import os
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Self

from mscfast.common.errors import InputError, listing
from mscfast.common.files import PICTURE_FORMATS, StrPath, decode, read_bytes, split_picture_suffix

_LIST_SUFFIXES = (".txt", ".lst")


def _file_stamp(path: str) -> str:
    status = Path(path).stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@lru_cache(maxsize=2)
def _open_archive(path: str, _stamp: str, _process: int) -> zipfile.ZipFile:
    """Keep an archive open, since reading its index costs as much as measuring a picture.

    A changed archive is opened anew, and so is one in a forked child, which would share the file position.
    """
    return zipfile.ZipFile(path)


def _archive(path: str) -> zipfile.ZipFile:
    return _open_archive(path, _file_stamp(path), os.getpid())


@dataclass(frozen=True, slots=True)
class Source:
    """A picture file, or a member of a zip archive, with the name that tables give it."""

    name: str
    path: str
    member: str | None = None

    def open(self) -> IO[bytes]:
        """Open the picture's bytes."""
        if self.member is not None:
            return _archive(self.path).open(self.member)
        path = Path(self.path)
        if path.exists() and not path.is_file():
            raise OSError("it is not a file")
        return path.open("rb")

    def stamp(self) -> str:
        """Return a text that changes whenever the picture does. It is empty for a missing file."""
        try:
            if self.member is None:
                return _file_stamp(self.path)
            entry = _archive(self.path).getinfo(self.member)
            return f"{entry.file_size} {entry.CRC}"
        except (OSError, KeyError, zipfile.BadZipFile):
            return ""


@dataclass(frozen=True)
class Found:
    """The pictures found, in a fixed order, and a count by suffix of the other files."""

    sources: list[Source] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)

    @property
    def skipped(self) -> int:
        """The number of files that are not pictures."""
        return self.passed_over.total()

    def passed_over_sentence(self) -> str:
        """Say what was passed over."""
        kinds = listing(f"{count:,} {kind}" for kind, count in self.passed_over.most_common())
        return f"Passed over {self.skipped:,} other file{'s' * (self.skipped != 1)}: {kinds}."

    def require_some(self) -> Self:
        """Refuse a search that found no picture."""
        if not self.sources:
            others = f" {self.passed_over_sentence()}" if self.skipped else ""
            raise InputError(f"Found no {PICTURE_FORMATS} picture.{others}")
        return self

    def pass_over(self, name: str) -> None:
        """Count a file that is not a picture."""
        self.passed_over["hidden" if _is_hidden(name) else PurePosixPath(name).suffix.lower() or "other"] += 1


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/") if part != ".")


def _files_below(folder: str, prefix: str = "", above: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield relative names. Links to folders are followed, unless they lead back up."""
    real = os.path.realpath(folder)
    if real in above:
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                if not _is_hidden(entry.name):
                    yield from _files_below(entry.path, f"{prefix}{entry.name}/", (*above, real))
            else:
                yield prefix + entry.name


def _pictures_in(container: Path, found: Found) -> Iterator[Source]:
    is_folder = container.is_dir()
    try:
        names = sorted(
            _files_below(str(container)) if is_folder else set(_archive(str(container)).namelist())
        )
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot list the pictures in {container}: {error}") from error
    for name in names:
        if split_picture_suffix(name)[1] and not _is_hidden(name):
            yield (
                Source(name, f"{container}{os.sep}{name}")
                if is_folder
                else Source(name, str(container), name)
            )
        elif not name.endswith("/"):
            found.pass_over(name)


def _listed_paths(file: Path) -> list[Path]:
    """Return the paths in a text file, or none if it is not a list of pictures."""
    lines = (line.strip().strip('"') for line in decode(read_bytes(file), str(file)).splitlines())
    paths = [Path(line) for line in lines if line]
    if not any(split_picture_suffix(path.name)[1] for path in paths):
        return []
    beside = [file.parent / path for path in paths]
    return beside if any(map(os.path.exists, beside)) else paths


def _given_paths(paths: Iterable[StrPath], found: Found) -> list[Path]:
    """Return the distinct absolute paths, with each list replaced by what it lists."""
    given: list[Path] = []
    for path in map(Path, paths):
        if path.suffix.lower() not in _LIST_SUFFIXES or path.is_dir():
            given.append(path)
        elif listed := _listed_paths(path):
            given += listed
        else:
            found.pass_over(path.name)
    return list(
        dict.fromkeys(path.parent.resolve() / path.name if path.name else path.resolve() for path in given)
    )


def _location(source: Source) -> Path:
    return Path(f"{source.path}{os.sep}{source.member}" if source.member else source.path)


def _named_below(sources: list[Source]) -> list[Source]:
    """Name pictures by their paths below the deepest folder that holds them all."""
    root = os.path.commonpath({_location(source).parent for source in sources}) if sources else ""
    return [Source(_location(one).relative_to(root).as_posix(), one.path, one.member) for one in sources]


def find_pictures(paths: StrPath | Iterable[StrPath]) -> Found:
    """Find the pictures in files, folders, zip archives and text files that list paths.

    Pictures keep the order of ``paths``, and are sorted by name within a folder or archive. Each is named by
    its path below the folder or archive given; single files, by their path below the folder that they share.
    If that would give two pictures one name, all are named below the folder that they all share.
    """
    found = Found()
    given = _given_paths([paths] if isinstance(paths, str | os.PathLike) else paths, found)
    single = [Source("", str(path)) for path in given if not (path.is_dir() or path.suffix.lower() == ".zip")]
    files = {source.path: source for source in _named_below(single)}

    distinct: dict[tuple[str, str | None], Source] = {}
    for path in given:
        for source in [files[str(path)]] if str(path) in files else _pictures_in(path.resolve(), found):
            distinct.setdefault((source.path, source.member), source)
    sources = list(distinct.values())
    if len({source.name for source in sources}) < len(sources):
        sources = _named_below(sources)
    # A file name need not be valid Unicode, but a table must be.
    found.sources.extend(
        one
        if one.name.isascii()
        else Source(os.fsencode(one.name).decode(errors="backslashreplace"), one.path, one.member)
        for one in sources
    )
    return found
