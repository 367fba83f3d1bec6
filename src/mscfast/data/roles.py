"""The one resolver of which column holds the picture, the rater and the answer.

It goes by contents first and by headers second. Where two readings remain, it stops and names the option.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from mscfast.common.checks import Indices
from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data.answers import number_in
from mscfast.data.headers import PERSON_LABEL, named_like, suggested
from mscfast.data.join import join_names
from mscfast.data.keys import determines, distinct, id_text
from mscfast.data.names import picture_in
from mscfast.tables.cells import is_missing
from mscfast.tables.table import Table, header_key

NO_ANSWERS = ("rater", "image", "trial", "block", "logged", "counter", "id word", "screen")
"""A header that suggests one of these is not that of an answer, or of a rated attribute."""


class AmbiguousError(InputError):
    """Several columns could have one role."""


@dataclass(frozen=True)
class Roles:
    """The columns of `Trials.source` that have a role. Several can name a rater or a picture together."""

    rater: tuple[str, ...]
    image: tuple[str, ...]
    rating: str
    order: tuple[str, ...] = ()
    block: str | None = None
    rt: str | None = None

    @property
    def taken(self) -> set[str]:
        """All these columns."""
        return {*self.rater, *self.image, self.rating, *self.order, *filter(None, [self.block, self.rt])}


def undecided(table: Table, what: str, option: str, candidates: Sequence[str]) -> AmbiguousError:
    """Return the error that asks for a column. ``candidates`` has the likeliest first."""
    advice = f"Name it with {spelled(option, *candidates[:1])}"
    if len(candidates) > 1:
        advice += f", or another of: {listing(candidates[1:], 20)}"
    if len(table.columns) == 1:
        advice = f"It has only the column {table.columns[0]!r:.60}: give its {spelled('delimiter')}"
    elif not candidates:
        advice += f"; the columns are {listing(table.columns, 20)}"
    return AmbiguousError(f"Cannot tell which column of {table.name} {what}. {advice}.")


def holds_pictures(table: Table, column: str) -> bool:
    """Say whether a column names picture files, among other screens or not."""
    return not table.is_numeric(column) and any(map(picture_in, table.examples(column)))


def joins(names: Iterable[str], pictures: Collection[str]) -> bool:
    """Say whether most of these names are among ``pictures``."""
    known = [*{id_text(name) for name in names if name}]
    with suppress(InputError):
        return 2 * len(join_names(known, pictures).left) > len(known)
    return False


def _one_of_equals(table: Table, columns: list[str]) -> str | None:
    """Return the first column if the others divide the rows as it does, or have names only in other rows."""
    if len(columns) < 2:
        return columns[0] if columns else None
    filled = {column: table.levels(column).rows_where(bool) for column in columns}
    main = max(columns, key=lambda column: (filled[column].sum(), "image" in suggested(column)))
    for other in columns:
        both = filled[main] & filled[other]
        codes = table.levels(main).codes[both], table.levels(other).codes[both]
        if not (determines(*codes) and determines(*codes[::-1])):
            ranked = sorted(columns, key=lambda column: -len(table.levels(column).texts))
            raise undecided(table, "names the rated picture", "image", ranked)
    return main


def find_picture(
    table: Table, pictures: Collection[str] | None = None, taken: Collection[str] = ()
) -> str | None:
    """Return the column of file names, else the text that joins ``pictures``, else a usual header's."""
    free = [column for column in table.columns if column not in taken]
    files = [column for column in free if holds_pictures(table, column)]
    if len(files) > 1:  # a fixation cross or a mask is no stimulus
        files = [one for one in files if len({*map(picture_in, table.examples(one))} - {None}) > 1] or files
    if files:
        return _one_of_equals(table, files)
    headed = [column for column in named_like(free, "image") if table.examples(column, 5)]
    if pictures is not None:
        # Raters 1 to 30 would join 1.jpg to 30.jpg, so numbers count only under a picture's header.
        texts = [column for column in free if column in headed or not table.is_numeric(column)]
        joining = [
            one for one in texts if "rater" not in suggested(one) and joins(table.examples(one), pictures)
        ]
        headed = joining or headed
    # "face" or "file" may also be what a rater judged, or where the row came from.
    exact = [column for column in headed if header_key(column) == "image"]
    return _one_of_equals(table, exact or headed)


def row_label(table: Table, taken: Collection[str] = ()) -> str | None:
    """Return the only column that names each row: text, or else numbers that are called ids."""
    free = [column for column in table.columns if column not in taken]
    texts = [column for column in free if not table.is_numeric(column) and table.examples(column, 5)]
    numbers = [one for one in free if one not in texts and suggested(one) & {"id word"}]
    nameless = [one for one in free[:1] if table.is_nameless(one) and table.has_header]
    for columns in (texts, numbers, nameless):
        if len(unique := [one for one in columns if len(table.levels(one).texts) > 0.75 * len(table)]) > 1:
            unique = [one for one in unique if "id" in suggested(one)] or unique
        if unique:
            return unique[0] if len(unique) == 1 else None
    return None


def picture_column(table: Table, given: str | None = None, pictures: Collection[str] | None = None) -> str:
    """Return the column of picture names in a table with a row for each picture.

    Raises
    ------
    InputError
        If no column, or more than one, could be it.
    """
    if given:
        return table.column(given)
    with suppress(AmbiguousError):
        if found := table.find("image") or find_picture(table, pictures) or row_label(table):
            return found
    raise InputError(
        f"{table.name} has no column of picture names, or several. Call the right one 'image'; "
        f"the table has {listing(table.columns)}."
    )


def names_people(table: Table, column: str) -> bool:
    """Say whether a column's values look like ``p01`` or ``sub-3``, which only ranks the readings."""
    examples = table.examples(column, 10)
    return bool(examples) and all(map(PERSON_LABEL.fullmatch, examples))


def likely_pictures(table: Table, rater: Sequence[str]) -> list[str]:
    """Return the columns that might name the pictures, with first the one that a rater repeats least."""
    raters = [table.levels(column).codes for column in rater]
    never = ("rater", "answer", "logged")
    free = [
        column
        for column in table.columns
        if column not in rater and not suggested(column).intersection(never)
    ]
    sizes = {column: len(table.levels(column).texts) for column in free}
    repeated = [column for column in free if 1 < sizes[column] < len(table)] or free

    def doubt(column: str) -> tuple[bool, int, bool]:
        anyones = names_people(table, column) or "id" in suggested(column)
        return anyones and not rater, -distinct(*raters, table.levels(column).codes), table.is_numeric(column)

    return sorted(repeated, key=doubt)


def headed_rater(table: Table, image: Indices | None, taken: Collection[str] = ()) -> str | None:
    """Return the column with a rater's header that tells most raters apart."""
    columns = [
        one for one in named_like(table.columns, "rater") if one not in taken and table.examples(one, 5)
    ]
    codes = {column: table.levels(column).codes for column in columns}
    if image is not None and distinct(image) < len(image):  # a painting, too, has a "subject"
        columns = [
            one
            for one in columns
            if distinct(codes[one]) in (1, distinct(image)) or not determines(image, codes[one])
        ]
    if not columns:
        return None
    finest = max(columns, key=lambda one: (table.levels(one).rows_where(bool).all(), distinct(codes[one])))
    for other in columns:
        both = table.levels(finest).rows_where(bool) & table.levels(other).rows_where(bool)
        if not determines(codes[finest][both], codes[other][both]):
            raise undecided(
                table, "names the rater", "rater", [finest, *(one for one in columns if one != finest)]
            )
    return finest


def crossed_rater(table: Table, image: Indices, taken: Collection[str]) -> str | None:
    """Return the only column of labels that each meet several pictures, and none of them twice."""

    def is_crossed(column: str) -> bool:
        roles = suggested(column)
        if roles & {"trial", "block", "logged", "counter", "question", "screen", "sample"}:
            return False
        is_id = "id word" in roles
        if table.is_numeric(column) and not is_id:
            return False
        codes, texts = table.levels(column)
        numbered = all(any(map(str.isdigit, text)) for text in texts[:20])
        many = len(texts) > (1 if is_id or numbered else 4)
        return many and 2 * len(texts) <= len(table) and distinct(codes, image) > 0.9 * len(table)

    if distinct(image) == len(image):
        return None
    columns = [column for column in table.columns if column not in taken and is_crossed(column)]
    return columns[0] if len(columns) == 1 else None


def named_rating(table: Table, name: str) -> str:
    """Return the column of this name, or the one survey answer with this key, as ``response.beauty``."""
    keyed = [column for column in table.columns if header_key(column.partition(".")[2]) == header_key(name)]
    return table.column(keyed[0] if len(keyed) == 1 and not table.find(name) else name)


def find_rating(table: Table, rater: Indices, image: Indices, taken: Collection[str]) -> str:
    """Return the column of answers, among the rows that have a picture."""

    def is_possible(column: str) -> bool:
        if column in taken or suggested(column).intersection(NO_ANSWERS):
            return False
        texts = table.examples(column, 50)
        return bool(
            texts
            and ("answer word" in suggested(column) or 2 * sum(map(bool, map(number_in, texts))) > len(texts))
        )

    def varies(column: str) -> bool:
        """Rule out a rater's age, a picture's size and a row's number."""
        levels = table.levels(column)
        filled = ~levels.rows_where(is_missing)
        codes = levels.codes[filled]
        if distinct(codes) < 2 or (
            table.is_nameless(column) and distinct(codes) == len(codes) and table.has_header
        ):
            return False
        owners = [owner[filled] for owner in (rater, image)]
        return "answer" in suggested(column) or not any(
            2 * distinct(owner) <= len(owner) and determines(owner, codes) for owner in owners
        )

    possible = [*filter(is_possible, table.columns)]
    candidates = [*filter(varies, possible)] or named_like(possible, "answer")
    worded, exact = named_like(candidates, "answer word"), named_like(candidates, "answer")
    if plain := [column for column in exact if header_key(column) == "rating"]:
        return plain[0]
    if len(worded) == 1 and (exact or "." in worded[0]):  # PsychoPy writes component.response
        return worded[0]
    if len(candidates) == 1:
        return candidates[0]
    ranked = sorted(candidates, key=lambda column: (not table.is_numeric(column), column not in worded))
    raise undecided(table, "holds the ratings", "rating", ranked)


def find_rt(table: Table, rating: str) -> str | None:
    """Return the column of response times: the one beside a PsychoPy answer, or the only one so named."""
    beside = table.find(f"{rating.rpartition('.')[0]}.rt") if "." in rating else None
    named = [column for column in named_like(table.columns, "rt") if table.is_numeric(column)]
    return beside or (named[0] if len(named) == 1 else None)
