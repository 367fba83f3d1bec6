"""Gathering one table from whatever holds a study's ratings: files, folders, zip archives or DataFrames."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeAlias

import pandas as pd

from mscfast.common.errors import InputError, listing
from mscfast.common.files import MAX_INPUT_BYTES, StrPath, read_bytes
from mscfast.data.collected import is_study, read_study
from mscfast.data.headers import named_like
from mscfast.data.layout import Layout
from mscfast.data.roles import holds_pictures
from mscfast.tables.read import TABLE_SUFFIXES, TableLike, parse_tables, read_table, table_suffix
from mscfast.tables.records import with_objects_spread
from mscfast.tables.table import EmptyTableError, Table, header_key
from mscfast.tables.write import read_record

MAX_FILES = 100_000

TableSource: TypeAlias = TableLike | Iterable[StrPath]


@dataclass(frozen=True)
class Gathered:
    """The rows of every file in one table.

    ``inputs`` has each file's SHA-256 by name, and ``files`` its own columns. ``scales`` has the ends of the
    rated columns of a study that ``mscfast collect`` ran.
    """

    table: Table
    inputs: dict[str, str]
    paths: tuple[Path, ...] = ()
    notes: list[str] = field(default_factory=list)
    files: dict[str, list[str]] = field(default_factory=dict)
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)

    def with_input(self, other: Table | None) -> "Gathered":
        """Return this with another table, such as a manifest, among its inputs."""
        if other is None:
            return self
        paths = (*self.paths, *filter(None, [other.origin.path]))
        return replace(self, inputs=self.inputs | {other.name: other.digest}, paths=paths)


class _File(NamedTuple):
    name: str
    data: bytes
    path: Path
    named: bool  # by the user, and not just found in a folder


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)


def _chosen(names: list[str], place: Path, passed_over: list[str]) -> list[str]:
    """Return the names that can be tables, and record the others."""
    visible = sorted(name for name in names if not _is_hidden(name))
    tables = [name for name in visible if table_suffix(name) in TABLE_SUFFIXES]
    if len(tables) > MAX_FILES:
        raise InputError(f"{place} holds more than the limit of {MAX_FILES:,} tables.")
    passed_over += sorted(set(visible) - set(tables))
    return tables


def _in_folder(folder: Path, passed_over: list[str]) -> Iterator[tuple[str, bytes, Path]]:
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    records = {name for name in names if name.endswith(".json") and read_record(folder / name[:-5])}
    reports = tuple(name.removesuffix("report.html") for name in names if name.endswith("/report.html"))
    own = {name for name in names if name in records or f"{name}.json" in records or name.startswith(reports)}
    passed_over += sorted(own)
    for name in _chosen([name for name in names if name not in own], folder, passed_over):
        yield name, read_bytes(folder / name), folder / name


def _in_archive(path: Path, passed_over: list[str]) -> Iterator[tuple[str, bytes, Path]]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = _chosen(
                [one.filename for one in archive.infolist() if not one.is_dir()], path, passed_over
            )
            if sum(archive.getinfo(name).file_size for name in names) > MAX_INPUT_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_INPUT_BYTES // 1024**3} GB.")
            yield from ((name, archive.read(name), path) for name in names)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        raise InputError(f"Cannot read {path} as a zip archive: {error}") from error


def _files(paths: list[Path], passed_over: list[str]) -> Iterator[_File]:
    shared = os.path.commonpath([path.absolute().parent for path in paths])
    for path in paths:
        name = path.absolute().relative_to(shared).as_posix()
        if path.is_dir() or path.suffix.lower() == ".zip":
            above = f"{name}/" if len(paths) > 1 else ""
            for member, data, file in (_in_folder if path.is_dir() else _in_archive)(path, passed_over):
                yield _File(above + member, data, file, named=False)
        else:
            yield _File(name, read_bytes(path), path, named=True)


def _parsed(files: list[_File], layout: Layout, passed_over: list[str]) -> list[Table]:
    """Return the files' tables. Only an empty file, or a stray one of another type, may fail to give one."""
    usual = Counter(table_suffix(file.name) for file in files).most_common(1)[0][0]
    tables = []
    for file in files:
        try:
            tables += parse_tables(
                file.name, file.data, file.path, sheet=layout.sheet, delimiter=layout.delimiter
            )
        except InputError as error:
            stray = not file.named and table_suffix(file.name) in {".txt", ".json", ".dat"} - {usual}
            if len(files) == 1 or not (stray or isinstance(error, EmptyTableError)):
                raise
            passed_over.append(file.name)
    return tables


def _fitting(tables: list[Table], passed_over: list[str]) -> list[Table]:
    """Leave out the tables, such as one of demographics, that share few columns and name no picture."""
    headers = Counter(tuple(table.columns) for table in tables)
    examples = {tuple(table.columns): table for table in tables}
    if len(headers) == 1:
        return tables
    pictured = {
        header: bool(named_like(table.columns, "image")) or any(holds_pictures(table, one) for one in header)
        for header, table in examples.items()
    }
    usual = {*map(header_key, max(headers, key=lambda header: (pictured[header], headers[header])))}
    fits = {
        header: pictured[header] or 2 * len(usual.intersection(map(header_key, header))) > len(usual)
        for header in headers
    }
    passed_over += [table.name for table in tables if not fits[tuple(table.columns)]]
    return [table for table in tables if fits[tuple(table.columns)]]


def _refuse_copies(tables: list[Table]) -> None:
    """Refuse one participant's file in two formats, or twice: its ratings would count double."""
    seen: dict[str, Table] = {}
    for table in tables:
        stem = file_label(table.name)
        logged = len(table) > 20 or named_like(table.columns, "rater", "logged")  # else equal by chance
        for key in (stem, *([table.digest] if logged else [])):
            other = seen.setdefault(key, table)
            if other.origin is not table.origin:
                raise InputError(
                    f"{other.name} and {table.name} seem to hold the same ratings, which would count twice. "
                    "Move one away, or name the files to read."
                )


def file_label(name: str) -> str:
    """Return a file's name without its suffix, which stands for the rater where no column does."""
    suffix = table_suffix(name)
    return name[: name.lower().rindex(suffix)] if suffix in TABLE_SUFFIXES else name


def _with_surveys(table: Table) -> Table:
    """Give each answer of a jsPsych survey, which are saved as JSON in one cell, a column."""
    return with_objects_spread(table, named_like(table.columns, "answer word"))


def _of_study(path: Path) -> Gathered:
    frame = read_study(path)
    name = (path if path.is_dir() else path.parent).resolve().name
    if frame.empty:
        raise InputError(f"The study {name} has no ratings yet.")
    table, about = read_table(frame, name), frame.attrs
    return Gathered(
        table, {name: table.digest}, (about["source"],), list(about["notes"]), {}, about["scales"]
    )


def gather(source: TableSource, layout: Layout, name: str = "the table") -> Gathered:
    """Read every table that ``source`` holds, and put them under each other."""
    if isinstance(source, pd.DataFrame | Table):
        table = read_table(source, name)
        return Gathered(
            _with_surveys(table), {table.name: table.digest}, (*filter(None, [table.origin.path]),)
        )
    given = list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError(f"Give {name} as a DataFrame, a path or a list of paths, not as {source!r:.60}.")
    paths = [*dict.fromkeys(map(Path, given))]
    if studies := [*filter(is_study, paths)]:
        if len(paths) > 1:
            raise InputError(f"{studies[0]} is a collected study, which is read alone.")
        return _of_study(paths[0])

    passed_over: list[str] = []
    files = list(_files(paths, passed_over))
    tables = _parsed(files, layout, passed_over) if files else []
    if not tables:
        raise InputError(f"{listing(paths, 3)} holds no table with any rows.")
    tables = _fitting(tables, passed_over)
    _refuse_copies(tables)
    name = paths[0].resolve().name if len(paths) == 1 else f"{tables[0].name} and the other files"
    notes = [f"Passed over, as they are no rating files: {listing(passed_over, 20)}."] if passed_over else []
    return Gathered(
        _with_surveys(Table.stack(tables, name)),
        {table.name: table.digest for table in tables},
        tuple(dict.fromkeys(file.path for file in files)),
        notes,
        {table.name: table.columns for table in tables},
    )
