"""Parsing delimited text into a `Table`."""

import warnings
from functools import lru_cache
from io import BytesIO
from typing import Any

import pandas as pd

from mscfast.common.errors import InputError
from mscfast.tables.cells import MISSING
from mscfast.tables.layout import WHITESPACE, Layout, find_layout
from mscfast.tables.table import Table

MAX_COLUMNS = 16_384  # a spreadsheet's
# Before 3.1, pandas reads floats to the last bit only when asked to; from then on it always does.
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


class _Parser:
    """Reads the body once for its numbers, and again for the columns that are wanted as they were written."""

    def __init__(self, name: str, data: bytes, layout: Layout) -> None:
        self._name = name
        self._layout = layout
        # A first row of full width makes pandas accept the short rows after it.
        self._data = layout.delimiter.join(map(str, range(layout.width + 1))).encode() + b"\n" + data
        self.as_written = lru_cache(maxsize=8)(self._as_written)
        self.values = self._read(na_values=MISSING, **_EXACT_FLOATS)
        self.values = self.values[~self._empty_rows()]

    def _read(self, **options: Any) -> pd.DataFrame:
        layout = self._layout
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame: pd.DataFrame = pd.read_csv(
                    BytesIO(self._data),
                    sep=r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
                    decimal="," if layout.decimal_marks == {","} else ".",
                    skiprows=range(1, layout.start + 1),
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    **options,
                )
        except pd.errors.ParserError as error:
            raise InputError(
                f"{self._name} has a row with too many cells or an unclosed quote: {error}"
            ) from error
        return frame.set_axis(pd.RangeIndex(len(frame)) + layout.start + 1)

    def _as_written(self, column: str) -> "pd.Series[Any]":
        return self._read(usecols=[column], dtype=object, na_filter=False)[column].loc[self.values.index]

    def _empty_rows(self) -> "pd.Series[bool]":
        """Rows with no value at all; an id such as ``NA`` in the first column is a value."""
        empty = self.values.isna().all(axis=1)
        return empty & (self._as_written("0").fillna("").str.strip() == "") if empty.any() else empty


def _refuse_totals(name: str, values: pd.DataFrame) -> None:
    """Refuse a spreadsheet's last row of sums or means, which would pass for a picture or a rating."""
    labels = values.iloc[-1].dropna()
    label = str(labels.iloc[0]) if len(labels) else ""
    if label.casefold().strip(": ") in _TOTALS and (values[labels.index[0]] == label).sum() == 1:
        raise InputError(f"{name}, row {values.index[-1]}: {label!r} looks like a row of totals. Delete it.")


def parse_delimited(name: str, data: bytes, digest: str, delimiter: str | None = None) -> Table:
    """Return the table in UTF-8 text, leaving out titles, empty rows and empty margins."""
    if data.count(b"\r") > data.count(b"\r\n"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data[-20:].rstrip().endswith(b"```"):  # pasted with its code fence
        data = data.rstrip()[:-3]
    if b"\0" in data:
        raise InputError(f"{name} is damaged or not a text table: it holds zero bytes.")
    layout = find_layout(data, delimiter)
    if layout is None:
        raise InputError(f"{name} is empty.")
    if layout.width > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
    parser = _Parser(name, data, layout)
    values = parser.values
    if values.empty:
        raise InputError(f"{name} has a header but no rows.")

    _refuse_totals(name, values)
    header = layout.header or []
    if header and (beyond := values.iloc[:, len(header) :].notna().any(axis=1)).any():
        raise InputError(
            f"{name}, row {beyond.idxmax()}: it has more cells than the header. "
            f"Put quotes around a cell that holds {layout.delimiter!r}."
        )
    header = header + [""] * (values.shape[1] - len(header))
    used = [place for place, filled in enumerate(values.notna().any()) if filled or header[place]]
    span = slice(used[0], used[-1] + 1)
    return Table(
        name,
        header[span] if layout.header else None,
        values.iloc[:, span],
        as_written=parser.as_written,
        decimal_marks=layout.decimal_marks,
        # After semicolons, or beside decimal commas, 1.234 may be a thousand or a fraction.
        trust_floats=len(layout.decimal_marks) == 1 or not (layout.decimal_marks or layout.delimiter == ";"),
        digest=digest,
    )
