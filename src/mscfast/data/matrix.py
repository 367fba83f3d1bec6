"""From a matrix of raters and pictures to a row for each trial."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data.answers import is_rated
from mscfast.data.conditions import parse_condition
from mscfast.data.headers import suggested
from mscfast.data.join import join_names
from mscfast.data.layout import Layout
from mscfast.data.names import split_heading
from mscfast.data.roles import find_picture, headed_rater, joins, row_label
from mscfast.tables.table import Levels, Table, blank_cells, stacked_cells

_LOOP = re.compile(r"(?P<number>\d+)_(?P<question>[A-Za-z].*)")  # Qualtrics's "loop and merge"
_SUMMARY = re.compile(r"mean|average|avg|median|sd|std|sum|total|n|count|mos|ci", re.I)
_TIMING = re.compile(r"first click|last click|page submit|click count|_DO(_|$)", re.I)

_Heading = tuple[str, str]
"""What a matrix's column is about (a picture, or a rater), and the question."""


def with_header(table: Table) -> Table:
    """Take the first row for the header if it starts with ``rater`` or ``image`` and goes on in numbers."""
    corner = table.take(np.arange(1)).text(table.columns[0])[0]
    is_heading = not corner or suggested(corner) & {"rater", "image", "id"}
    return (
        table.with_first_row_as_header() if not table.has_header and len(table) > 1 and is_heading else table
    )


def picture_headings(table: Table, pictures: Collection[str] | None) -> dict[str, _Heading]:
    """Return the columns whose header or description names a picture, with that picture and the question."""
    headings = {}
    for column in table.columns:
        described = table.descriptions.get(column, "")
        if (found := split_heading(column) or split_heading(described)) and not _TIMING.search(
            f"{described} {column}"
        ):
            loop = _LOOP.fullmatch(column)
            headings[column] = found[0], loop["question"] if loop else found[1].removeprefix("response.")
    if not headings and pictures is not None and table.has_header:
        names = [column for column in table.columns if not re.fullmatch(r"\d{1,2}", column)]
        if len(names) > 2 and joins(names, pictures):
            headings = {names[place]: (names[place], "") for place in join_names(names, pictures).left}
    return headings


def _named_columns(table: Table, names: Sequence[str]) -> list[str]:
    columns = []
    for name in names:
        first, dots, last = name.partition("..")
        if dots and not table.find(name):
            ends = [table.columns.index(table.column(end)) for end in (first, last)]
            columns += table.columns[ends[0] : ends[1] + 1]
        else:
            columns.append(table.column(name))
    return columns


def _found_columns(table: Table, layout: Layout, label: Sequence[str]) -> list[str]:
    """Return the largest family of columns that differ only by a number, or else all that hold answers."""
    asked = [table.find(parse_condition(text).column) for text in layout.where]
    taken = {*label, *asked, layout.category, layout.scene}
    free = [
        column
        for column in table.columns
        if column not in taken
        and not (
            _SUMMARY.fullmatch(column)
            or _TIMING.search(column)
            or suggested(column) & {"logged", "id word", "block", "sample", "personal"}
        )
        and not (table.has_header and table.is_nameless(column))
    ]
    if loops := [*filter(_LOOP.fullmatch, free)]:
        return loops
    families = defaultdict(list)
    for column in free:
        families[re.sub(r"\d+", "0", column)].append(column)
    largest = max(families.values(), key=len, default=[])
    rated = [column for column in free if is_rated(table, column, layout) or not table.examples(column, 1)]
    return largest if len(largest) > 2 and 2 * len(largest) > len(rated) else rated


def _headings(
    table: Table, layout: Layout, label: Sequence[str], pictures: Collection[str] | None
) -> dict[str, _Heading]:
    pictured = picture_headings(table, pictures) if layout.kind == "rater-rows" else {}
    columns = _named_columns(table, layout.columns) or [*pictured] or _found_columns(table, layout, label)
    if len(columns) < 2:
        raise InputError(f"{table.name} has no block of ratings. Name its columns with {spelled('columns')}.")

    def heading(place: int, column: str) -> _Heading:
        if loop := layout.kind == "rater-rows" and _LOOP.fullmatch(column):
            return loop["number"], loop["question"]
        return column if table.has_header else str(place), ""

    headings = {
        column: pictured.get(column) or heading(place, column) for place, column in enumerate(columns, 1)
    }
    if len({subject for subject, _ in headings.values()}) == len(headings):
        questions = Counter(re.sub(r"\d+", "", question) for _, question in headings.values())
        if len(questions) == 1 or max(questions.values()) == 1:  # one question, in however many wordings
            return {column: (subject, "") for column, (subject, _) in headings.items()}
    return headings


def _row_names(table: Table, layout: Layout, pictures: Collection[str] | None) -> list[str]:
    """Return the columns that name the rows, if any do."""
    by_rater = layout.kind == "rater-rows"
    if given := [*filter(None, map(table.find, layout.rater if by_rater else layout.image))]:
        return given
    found = headed_rater(table, None) if by_rater else find_picture(table, pictures)
    return [*filter(None, [found or row_label(table, [*picture_headings(table, pictures)])])]


def melt(table: Table, layout: Layout, pictures: Collection[str] | None) -> tuple[Table, Layout]:
    """Return a row for each answered cell, with a column for each question, and the layout of that table."""
    label = _row_names(table, layout, pictures)
    headings = _headings(table, layout, label, pictures)
    subjects: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for column, (subject, question) in headings.items():
        question = question or "rating"
        showings = subjects[subject]
        if not showings or question in showings[-1]:
            showings.append({})
        showings[-1][question] = column
    groups = [(subject, columns) for subject, showings in subjects.items() for columns in showings]
    questions = [*dict.fromkeys(question for _, columns in groups for question in columns)]

    answered = [
        ~np.all([blank_cells(table.held(one)) for one in columns.values()], axis=0) for _, columns in groups
    ]
    answered[0] = answered[0] | (
        ~np.any(answered, axis=0) & (layout.kind == "image-rows")
    )  # a picture without votes
    rows = [np.flatnonzero(filled) for filled in answered]
    group = np.repeat(np.arange(len(groups)), [*map(len, rows)])
    cells = {
        question: stacked_cells(
            [
                table.held(columns[question]).take(used)
                if question in columns
                else pa.chunked_array([pa.repeat("", len(used))])
                for (_, columns), used in zip(groups, rows, strict=True)
            ]
        )
        for question in questions
    }
    moved = {
        question: Levels(group, np.array([columns.get(question, "") for _, columns in groups], object))
        for question in questions
    }

    of_rows, of_columns = ("rater", "image") if layout.kind == "rater-rows" else ("image", "rater")
    row_of = np.concatenate(rows)
    cells[of_columns] = Levels(group, np.array([subject for subject, _ in groups], object)).as_cells()
    if not label:
        cells[of_rows] = Levels(row_of, np.arange(1, len(table) + 1).astype(str).astype(object)).as_cells()
    if clash := [name for name in cells if name in table.columns and name not in headings and name in label]:
        raise InputError(
            f"The column {listing(clash)} of {table.name} does not fit {spelled('kind', layout.kind)}."
        )
    long = table.with_columns({}, without=[*headings]).take(row_of).with_columns(cells, moved_from=moved)
    rating = questions[0] if len(questions) == 1 else layout.rating
    if rating is None:
        raise InputError(
            f"{table.name} asks several questions about each picture ({listing(map(repr, questions))}). "
            f"Name one, as with {spelled('rating', questions[0])}."
        )
    names = {of_rows: label or [of_rows], of_columns: [of_columns]}
    return long.take(np.argsort(row_of, kind="stable")), replace(layout, rating=rating, **names)  # type: ignore[arg-type]
