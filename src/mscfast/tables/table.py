"""A table whose columns are asked for as text or as numbers, with errors that name the cell."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.checks import Floats
from mscfast.common.errors import InputError, listing, suggestion
from mscfast.tables import cells

MAX_COUNT = 2**40


def header_key(name: str) -> str:
    """Return what is left of a header without its letter case, spaces, underscores, dots and hyphens."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "", normalize("NFKC", name).casefold()) or name


def _cell_text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


class Table:
    """The result of `read_table`.

    Attributes
    ----------
    name : str
        What messages call the table.
    columns : list of str
        The headers. A column without one is ``column 3``; a repeated one is ``name (column 3)``.
    has_header : bool
        False for a file that starts with data.
    """

    def __init__(
        self,
        name: str,
        header: Sequence[str] | None,
        values: pd.DataFrame,
        *,
        as_written: "Callable[[Any], pd.Series[Any]] | None" = None,
        decimal_marks: set[str] | None = None,
        trust_floats: bool = True,
        digest: str | None = None,
    ) -> None:
        """``values`` is indexed by row number; ``as_written`` reads one of its columns again, as text."""
        self.name = name
        self.has_header = header is not None
        self._headers = [cells.unguard(" ".join(text.split())) for text in header or [""] * values.shape[1]]
        self.columns = [
            f"column {place}"
            if not text
            else text
            if self._headers.count(text) == 1
            else f"{text} (column {place})"
            for place, text in enumerate(self._headers, 1)
        ]
        self._values = values
        self._as_written = as_written
        self._decimal_marks = decimal_marks or set()
        self._trust_floats = trust_floats
        self._digest = digest

    def __len__(self) -> int:
        return len(self._values)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the file, or of a DataFrame's contents."""
        if self._digest:
            return self._digest
        rows = pd.util.hash_pandas_object(self._values).to_numpy()
        return hashlib.sha256(repr(self.columns).encode() + rows.tobytes()).hexdigest()

    def find(self, *spellings: str) -> str | None:
        """Return the column that the first fitting spelling names, whatever its letter case and spaces."""
        for spelling in spellings:
            if spelling in self.columns:
                return spelling
            key = header_key(spelling)
            named = zip(self.columns, self._headers, strict=True)
            matches = [column for column, header in named if header_key(header or column) == key]
            if len(matches) > 1:
                raise InputError(f"{self.name} has several columns named {spelling!r}: {listing(matches)}.")
            if matches:
                return matches[0]
        return None

    def column(self, name: str) -> str:
        """Return the column of this name, or refuse with the nearest one."""
        found = self.find(str(name))
        if found is None:
            raise InputError(f"{self.name} has no column {name!r}. {suggestion(str(name), self.columns)}")
        return found

    def where(self, row: int, column: str | None = None) -> str:
        """Name the cell at a position, with the row number that a spreadsheet shows."""
        return f"{self.name}, row {self._values.index[row]}" + (f", column {column!r}" if column else "")

    def _series(self, column: str) -> "pd.Series[Any]":
        return self._values.iloc[:, self.columns.index(self.column(column))]

    def _distinct_texts(self, series: "pd.Series[Any]") -> tuple[NDArray[np.intp], list[str]]:
        """Return each row's index into a list of texts, whose last stands for an empty cell."""
        codes, distinct = pd.factorize(series)
        return codes, [*map(_cell_text, distinct.tolist()), ""]

    def text(self, column: str) -> NDArray[np.object_]:
        """Return a column as it was written (``007`` and ``NA`` stay so), without spaces around the cells."""
        series = self._series(column)
        codes, texts = self._distinct_texts(self._as_written(series.name) if self._as_written else series)
        return np.array([cells.plain(cells.unguard(text)) for text in texts], dtype=object)[codes]

    def is_numeric(self, column: str) -> bool:
        """Say whether most of a column's values are numbers; a slip among them is for `numbers` to name."""
        series = self._series(column).dropna()
        if series.dtype.kind in "iuf":
            return not series.empty
        codes, texts = self._distinct_texts(series.iloc[:: len(series) // 2000 + 1])
        votes = np.array(
            [0 if cells.is_missing(text) else 1 if cells.readings(text) else -1 for text in texts]
        )
        return bool(votes[codes].sum() >= 0 and (votes > 0).any())

    def numbers(self, column: str) -> Floats:
        """Return a column as finite floats, with NaN for missing values."""
        series = self._series(column)
        if series.dtype.kind in "iub" or (series.dtype.kind == "f" and self._trust_floats):
            values = series.to_numpy(np.float64, na_value=np.nan, copy=True)
        else:
            values = self._parse(column, series)
        if (infinite := np.flatnonzero(np.isinf(values))).size:
            raise InputError(
                f"{self.where(infinite[0], column)}: the value is infinite. Leave the cell empty."
            )
        return values

    def _parse(self, column: str, series: "pd.Series[Any]") -> Floats:
        codes, texts = self._distinct_texts(self._as_written(series.name) if self._as_written else series)
        marks = cells.decimal_marks(texts) or self._decimal_marks
        values = np.empty(len(texts))
        for code, text in enumerate(texts):
            try:
                values[code] = cells.number(text, marks)
            except ValueError as error:
                raise InputError(f"{self.where(int(np.argmax(codes == code)), column)}: {error}") from None
        return values[codes]

    def counts(self, columns: Sequence[str]) -> NDArray[np.int64]:
        """Return columns of counts as rows × columns. A row that is empty throughout counts zeros."""
        values = np.column_stack([self.numbers(column) for column in columns])
        values[np.isnan(values).all(axis=1)] = 0
        for row, place in np.argwhere(~((values >= 0) & (values <= MAX_COUNT) & (values == np.rint(values))))[
            :1
        ]:
            value = values[row, place]
            fault = (
                "the count is missing. Write 0 for no votes"
                if np.isnan(value)
                else f"a count must be a whole number from 0 to {MAX_COUNT:,}, not {value:g}"
            )
            raise InputError(f"{self.where(row, columns[place])}: {fault}.")
        return values.astype(np.int64)
