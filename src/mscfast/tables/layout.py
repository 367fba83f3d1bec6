"""Finding, from the first rows of a text table, its delimiter, its header and where its data start."""

import csv
from collections import Counter
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from statistics import median_high, median_low

from mscfast.common.files import split_picture_suffix
from mscfast.tables.cells import decimal_marks, is_missing, readings

WHITESPACE = " "
_SAMPLE_ROWS = 100
_SAMPLE_BYTES = 2_000_000

_Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    """How a text table is laid out."""

    delimiter: str
    header: list[str] | None
    start: int  # rows before the data
    width: int  # of the widest sampled row
    decimal_marks: set[str]


def _sample(text: str, delimiter: str) -> _Rows:
    lines = StringIO(text)
    source = (line.strip() for line in lines) if delimiter == WHITESPACE else lines
    rows: _Rows = []
    try:
        for row in islice(csv.reader(source, delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS):
            rows.append([cell.strip() for cell in row])
    except csv.Error:
        pass  # under a wrong delimiter a quote may never close; the rows so far are the evidence
    return rows


def _numbers(row: list[str]) -> set[int]:
    return {place for place, cell in enumerate(row) if readings(cell)}


def _words(row: list[str]) -> set[int]:
    return {place for place, cell in enumerate(row) if not is_missing(cell)} - _numbers(row)


def _delimiter(text: str) -> str:
    """Return the delimiter that cuts the typical row into most numbers, and then into most regular rows."""
    if text[:4].lower() == "sep=" and text[5:6] == "\n":  # Excel's own hint
        return text[4]
    merits: dict[str, tuple[int, int]] = {}
    for delimiter in ("\t", ";", ",", "|", WHITESPACE):
        rows = [row for row in _sample(text, delimiter) if any(row)]
        rows = [row for place, row in enumerate(rows) if len(row) > 1 or place >= len(rows) - 2]
        if not rows or median_high(map(len, rows)) < 2 or len(rows) < 2:
            continue
        numbers = median_high(len(_numbers(row)) for row in rows[-20:])
        if delimiter != WHITESPACE or (numbers > 1 and not merits):
            merits[delimiter] = (numbers, max(Counter(map(len, rows)).values()))
    return max(merits, key=merits.__getitem__, default=",")


def _names_a_scale(row: list[str]) -> bool:
    """Say whether a row that holds numbers is a header such as ``image,1,2,3,4,5``."""
    steps = [next(iter(readings(row[place]).values())) for place in sorted(_numbers(row))]
    counts_up = len(steps) > 1 and steps == [steps[0] + step for step in range(len(steps))]
    has_label = not row[0] or bool(_words(row))
    return (
        counts_up and steps[0] <= 1 and has_label and not any(split_picture_suffix(cell)[1] for cell in row)
    )


def _header_and_start(rows: _Rows) -> tuple[int | None, int]:
    """Return the header's row, if there is one, and the first row that may hold data."""
    filled = [place for place, row in enumerate(rows) if any(row)]
    body = [rows[place] for place in filled[len(filled) // 2 :]]
    tally = Counter(place for row in body for place in _numbers(row))
    tally.subtract(place for row in body for place in _words(row))
    numeric = {place for place, excess in tally.items() if excess > 0}
    if not numeric:
        cells = median_low(sum(map(bool, row)) for row in body)
        full = next(place for place in filled if sum(map(bool, rows[place])) >= cells)
        return full, full + 1

    typical = median_low(len(_numbers(row) & numeric) for row in body if _numbers(row) & numeric)
    first = next(place for place in filled if 2 * len(_numbers(rows[place]) & numeric) > typical)
    width = median_high(map(len, body))

    def merit(place: int) -> tuple[int, bool, int, bool]:
        words = _words(rows[place])
        return len(words & numeric), len(rows[place]) == width, len(words), not any(rows[place - 1])

    # Above the first row of numbers lie titles, the header, and perhaps rows whose values are all missing.
    header = max(
        (place for place in filled if place < first and any(rows[place][1:])), key=merit, default=None
    )
    named = merit(header)[0] if header is not None else 0
    if 2 * named <= len(numeric) and _names_a_scale(rows[first]):
        return first, first + 1
    if header is None and _words(rows[first]) & numeric:
        header = first  # some of its names are numbers
    if header is None and width == 1 and first > filled[0]:
        header = max(place for place in filled if place < first)
    return header, first if header is None else header + 1


def find_layout(data: bytes, delimiter: str | None = None) -> Layout | None:
    """Return the layout of UTF-8 text, or None if it has no cells."""
    text = data[:_SAMPLE_BYTES].decode(errors="ignore").replace("\r\n", "\n")
    delimiter = delimiter or _delimiter(text)
    rows = _sample(text, delimiter)
    if rows and rows[0] and rows[0][0].lower().startswith("sep="):
        rows[0] = []
    if not any(map(any, rows)):
        return None
    header, start = _header_and_start(rows)
    marks = decimal_marks(cell for row in rows[start:] for cell in row)
    return Layout(delimiter, None if header is None else rows[header], start, max(map(len, rows)), marks)
