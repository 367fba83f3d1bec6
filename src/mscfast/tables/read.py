"""Reading a table from any of the files that people keep one in."""

import csv
import hashlib
import json
import os
from collections.abc import Iterator
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from mscfast.common.errors import InputError, import_extra, listing
from mscfast.common.files import StrPath, decode, read_bytes
from mscfast.tables.delimited import parse_delimited
from mscfast.tables.table import Table

TableLike: TypeAlias = StrPath | pd.DataFrame | Table


def _from_frame(name: str, frame: pd.DataFrame, digest: str | None = None) -> Table:
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":  # the index holds ids
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns), allow_duplicates=True)
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    rows = pd.RangeIndex(1, len(frame) + 1)
    return Table(name, [str(column) for column in frame.columns], frame.set_axis(rows), digest=digest)


def _sheet_text(name: str, data: bytes) -> str:
    """Return, as CSV, the one visible sheet of a workbook that holds a table."""
    book = import_extra("openpyxl", "tables").load_workbook(BytesIO(data), read_only=True, data_only=True)
    texts = {}
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # some programs record them wrongly
        text = StringIO()
        writer = csv.writer(text)
        wide_rows = 0
        for row in sheet.iter_rows(values_only=True):
            # An exponent shows that the point in a true number is no thousands separator.
            writer.writerow(f"{cell!r}e0" if _looks_grouped(cell) else cell for cell in row)
            wide_rows += sum(cell is not None for cell in row) > 1
        if wide_rows > 1:
            texts[sheet.title] = text.getvalue()
    if len(texts) > 1:
        raise InputError(
            f"{name} has tables on several sheets ({listing(texts)}). Save the one to use alone."
        )
    return next(iter(texts.values()), "")


def _looks_grouped(cell: object) -> bool:
    return isinstance(cell, float) and repr(cell)[-4:-3] == "." and "e" not in repr(cell)


def _spread(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, list):
            yield from ((f"{key}_{place}", item) for place, item in enumerate(value, 1))
        else:
            yield key, json.dumps(value) if isinstance(value, dict) else value


def _json_frame(text: str) -> pd.DataFrame:
    records = json.loads(text)
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError("it is not a list of records")
    return pd.DataFrame([dict(_spread(record)) for record in records])


def read_table(source: TableLike, name: str = "the table") -> Table:
    """Read a CSV, TSV, space-separated, xlsx, Parquet or JSON table, or wrap a DataFrame.

    A JSON table is a list of records; a list in a record becomes the columns ``key_1``, ``key_2``, ….
    ``name`` is what messages call a DataFrame.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return _from_frame(name, source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give {name} as a path or a DataFrame, not as {type(source).__name__}.")
    path = Path(source)
    name, suffix, data = path.name, path.suffix.lower(), read_bytes(path)
    digest = hashlib.sha256(data).hexdigest()
    if suffix in (".xls", ".ods", ".numbers", ".sav", ".zip", ".gz"):
        raise InputError(f"{name}: {suffix} files are not read. Save the table as CSV, TSV, xlsx or Parquet.")
    try:
        if suffix in (".xlsx", ".xlsm"):
            return parse_delimited(name, _sheet_text(name, data).encode(), digest, delimiter=",")
        if suffix == ".parquet":
            import_extra("pyarrow", "tables")
            return _from_frame(name, pd.read_parquet(BytesIO(data)), digest)
        if suffix == ".json":
            return _from_frame(name, _json_frame(decode(data, name)), digest)
    except InputError:
        raise
    except Exception as error:  # each of these libraries has errors of its own for a damaged file
        raise InputError(f"Cannot read {name} as {suffix[1:]}: {error}") from error
    data = decode(data, name).encode()
    return parse_delimited(name, data, digest)
