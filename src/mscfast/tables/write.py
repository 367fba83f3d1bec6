"""Writing a table as CSV, TSV, xlsx or Parquet, at full precision and with text that stays text."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from mscfast import __version__
from mscfast.common.errors import InputError, import_extra
from mscfast.common.files import StrPath
from mscfast.common.outputs import check_writable, json_text, whole_file
from mscfast.tables.cells import guard

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
XLSX_ROWS = 1_048_575

Rows: TypeAlias = Iterable[Sequence[object]]


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and cell != cell


def write_delimited(path: Path, columns: Sequence[str], rows: Rows, delimiter: str = ",") -> None:
    """Write UTF-8 text straight to ``path``. A missing value is an empty cell."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(guard, columns))
        writer.writerows(
            [guard(cell) if isinstance(cell, str) else None if _is_nan(cell) else cell for cell in row]
            for row in rows
        )


def _write_xlsx(path: Path, columns: Sequence[str], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def typed(value: object) -> object:
        if _is_nan(value) or value == "":
            return None
        if not isinstance(value, str | float):
            return value
        # Left to itself, openpyxl takes "=…" for a formula and rounds floats to 16 digits.
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        cell.data_type = "s" if isinstance(value, str) or abs(value) == float("inf") else "n"
        return cell

    sheet.append([typed(column) for column in columns])
    for row in rows:
        sheet.append([typed(value) for value in row])
    book.save(path)


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    from itertools import islice

    import pyarrow as pa
    from pyarrow import parquet

    remaining = iter(rows)
    parts = []
    while batch := list(islice(remaining, 10_000)):
        parts.append(pa.table([pa.array(column) for column in zip(*batch, strict=True)], names=list(columns)))
    empty = pa.table({column: [] for column in columns})
    parquet.write_table(pa.concat_tables(parts, promote_options="permissive") if parts else empty, path)


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".csv": write_delimited,
    ".tsv": partial(write_delimited, delimiter="\t"),
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
}
_LIBRARIES = {".xlsx": "openpyxl", ".parquet": "pyarrow"}


def check_table_output(path: StrPath, *, inputs: Iterable[StrPath] = (), rows: int = 0) -> None:
    """Refuse, before any work, a table that could not be written."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"Cannot tell the format of {path}. End its name with one of {', '.join(_WRITERS)}.")
    if suffix in _LIBRARIES:
        import_extra(_LIBRARIES[suffix], "tables")
    if suffix == ".xlsx" and rows > XLSX_ROWS:
        raise InputError(f"An xlsx sheet holds {XLSX_ROWS:,} rows, not {rows:,}. Write CSV or Parquet.")
    check_writable(path, inputs=inputs)


def write_rows(
    columns: Sequence[str],
    rows: Rows,
    path: StrPath,
    *,
    inputs: Sequence[StrPath] = (),
    record: Mapping[str, object] | None = None,
) -> None:
    """Write rows in the format that the suffix names; ``record`` and the versions go to ``<path>.json``."""
    check_table_output(path, inputs=inputs)
    with ExitStack() as files:
        if record is not None:
            versions = {"format_version": FORMAT_VERSION, "mscfast_version": __version__}
            beside = files.enter_context(whole_file(f"{path}.json", inputs=inputs))
            beside.write_text(json_text(versions | dict(record)), encoding="utf-8")
        _WRITERS[Path(path).suffix.lower()](files.enter_context(whole_file(path)), columns, rows)


def frame_rows(frame: "pd.DataFrame") -> Rows:
    """Yield a DataFrame's rows as Python values, with None for a missing one."""
    for start in range(0, len(frame), 10_000):
        part = frame.iloc[start : start + 10_000]
        yield from part.astype(object).where(part.notna(), None).to_numpy().tolist()


def write_table(
    frame: "pd.DataFrame",
    path: StrPath,
    *,
    inputs: Sequence[StrPath] = (),
    record: Mapping[str, object] | None = None,
) -> None:
    """Write a DataFrame without its index, as `write_rows` does."""
    check_table_output(path, rows=len(frame))
    write_rows(
        [str(column) for column in frame.columns], frame_rows(frame), path, inputs=inputs, record=record
    )
