"""Reading a table from any of the files that people keep one in."""

import gzip
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from mscfast.common.errors import InputError, import_extra
from mscfast.common.files import MAX_INPUT_BYTES, StrPath, read_bytes
from mscfast.common.text import as_utf8
from mscfast.tables.cells import number_text
from mscfast.tables.delimited import parse_delimited
from mscfast.tables.dialect import SAMPLE_BYTES
from mscfast.tables.records import is_json, parse_json
from mscfast.tables.table import Cells, EmptyTableError, Levels, Origin, Table, number_cells
from mscfast.tables.workbooks import sheet_text

TableLike: TypeAlias = StrPath | pd.DataFrame | Table

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SPSS = (".sav", ".zsav")
_JSON = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".parquet", *_JSON, *_WORKBOOKS, *_SPSS)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def table_suffix(name: str) -> str:
    """Return the suffix that tells a table's format, in lower case: ``.csv`` for ``a.CSV.gz``."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def unpacked(name: str, packed: IO[bytes] | gzip.GzipFile) -> bytes:
    """Return what a compressed file holds, or refuse it at the limit."""
    data = packed.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {MAX_INPUT_BYTES // 1024**3} GB.")
    return data


def frame_cells(column: "pd.Series[Any]", spell: Callable[[str], str] = str) -> Cells:
    """Return a DataFrame's column as a `Table` holds it, with each text as ``spell`` gives it."""
    if column.dtype.kind in "iuf":
        return number_cells(column)  # type: ignore[arg-type]
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists or dicts, which cannot be hashed
        codes, values = pd.factorize(column.map(lambda cell: json.dumps(cell, default=str), "ignore"))
    texts = [
        number_text(value) if isinstance(value, float) else spell(str(value)) for value in values.tolist()
    ]
    return Levels(np.where(codes < 0, len(texts), codes), np.array([*texts, ""], object)).as_cells()


def _from_frame(name: str, frame: pd.DataFrame, origin: Origin | None = None, **more: Any) -> Table:
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":  # the index holds ids
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns), allow_duplicates=True)
    if frame.empty:
        raise EmptyTableError(f"{name} has no rows.")
    header = [str(column) for column in frame.columns]
    columns = [frame_cells(column) for _, column in frame.items()]

    def content() -> bytes:
        hashed = (pd.util.hash_array(np.asarray(column)).tobytes() for column in columns)
        return b"".join([repr(header).encode(), *hashed])

    return Table(name, header, columns, np.arange(1, len(frame) + 1), origin or Origin(content), **more)


def _from_spss(name: str, data: bytes, origin: Origin) -> Table:
    frame, about = import_extra("pyreadstat", "tables").read_sav(BytesIO(data))
    return _from_frame(name, frame, origin, descriptions=[label or "" for label in about.column_labels])


def parse_tables(
    name: str, data: bytes, path: Path | None, *, sheet: str | None = None, delimiter: str | None = None
) -> list[Table]:
    """Return the table in a file's bytes, by the suffix of ``name``. Only JSON can hold several."""
    origin, suffix = Origin(partial(bytes, data), path), table_suffix(name)
    if suffix in (".numbers", ".zip", ".mat", ".rds", ".rdata"):
        raise InputError(f"{name}: {suffix} files are not read here. Save the table as CSV.")
    try:
        if name.lower().endswith(".gz"):
            data = unpacked(name, gzip.GzipFile(fileobj=BytesIO(data)))
        if suffix in _WORKBOOKS:
            return [parse_delimited(name, sheet_text(name, data, sheet), origin, ",")]
        if suffix in _SPSS:
            return [_from_spss(name, data, origin)]
        if suffix == ".parquet":
            return [_from_frame(name, pd.read_parquet(pa.BufferReader(data)), origin)]
        data = as_utf8(data, name)
        if suffix in _JSON or is_json(data):
            return parse_json(name, data, origin)
    except InputError:
        raise
    except Exception as error:  # each of these libraries has errors of its own for a damaged file
        raise InputError(f"Cannot read {name} as {name.rpartition('.')[2]}: {error}") from error
    return [parse_delimited(name, data, origin, delimiter and _DELIMITER_NAMES.get(delimiter, delimiter))]


def _start_of_long_text(path: Path) -> bytes | None:
    """Return the first lines of a long CSV or TSV file that needs no decoding."""
    with suppress(OSError), path.open("rb") as file:
        if (
            path.suffix.lower() in (".csv", ".tsv")
            and 4 * SAMPLE_BYTES < path.stat().st_size <= MAX_INPUT_BYTES
        ):
            start = file.read(SAMPLE_BYTES).rpartition(b"\n")[0]
            return start if start.isascii() and 0 not in start and not is_json(start) else None
    return None


def read_table(
    source: TableLike, name: str = "the table", *, sheet: str | None = None, delimiter: str | None = None
) -> Table:
    """Read a table: delimited text, JSON records, a workbook, Parquet, SPSS, any as ``.gz``, or a DataFrame.

    Parameters
    ----------
    source : path, DataFrame or Table
    name : str
        What messages call a DataFrame.
    sheet : str, optional
        The sheet of a workbook that has several tables.
    delimiter : str, optional
        What separates the cells, where that is not found.

    Returns
    -------
    Table

    Raises
    ------
    InputError
        If the file cannot be read whole, or has no rows.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return _from_frame(name, source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give {name} as a path or a DataFrame, not as {type(source).__name__}.")
    path = Path(source)
    if delimiter is None and (start := _start_of_long_text(path)):
        return parse_delimited(path.name, start, Origin(partial(read_bytes, path), path), whole=path)
    tables = parse_tables(path.name, read_bytes(path), path, sheet=sheet, delimiter=delimiter)
    return Table.stack(tables, path.name)
