"""Telling an experiment log's ratings from its other screens."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.checks import first_true
from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data.answers import number_in
from mscfast.data.headers import named_like, suggested
from mscfast.data.keys import distinct, together
from mscfast.data.names import picture_in
from mscfast.data.roles import holds_pictures
from mscfast.tables.cells import is_missing
from mscfast.tables.table import Levels, Table

_SOURCE = re.compile(r"""src\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.I)
_PLUGIN = re.compile(r"-response$|^survey")
_COUNTS_FROM_ZERO = re.compile(r"button-response$|^survey-likert$")
_NOT_THE_STUDY = re.compile(
    r"(practi[cs]e|training|warm.?up|(survey )?preview|attention.?check|catch)(?![a-z])", re.I
)
_MOST_LEVELS = 50


def is_log(table: Table) -> bool:
    """Say whether an experiment program wrote the table, with a row for every screen."""
    return bool(named_like(table.columns, "screen") or any(".this" in column for column in table.columns))


def carried_forward(table: Table, pictures: Levels) -> Levels:
    """Give each picture also to the screens that regularly follow it, up to the next picture."""
    shown, rows = pictures.rows_where(picture_in), np.arange(len(table))
    shown = shown if shown.any() else pictures.rows_where(bool)
    last = np.maximum.accumulate(np.where(shown, rows, 0))
    kinds = [table.levels(column).codes for column in named_like(table.columns, "screen")]
    step = together(rows - last, *kinds)
    follows = shown[last] & (table.parts.codes == table.parts.codes[last])
    regular = 2 * np.bincount(step, follows)[step] > shown.sum()
    blank = len(pictures.texts)
    codes = np.where(shown | (follows & regular), pictures.codes[last], blank)
    return Levels(codes, np.append(pictures.texts, "")).map(str).take(rows)


def refuse_unanswered_pictures(table: Table, pictures: Levels, rating: str | None) -> None:
    """Stop if a log has answers, but none beside a picture: it asks for them on the next screen."""
    shown = pictures.rows_where(picture_in)
    if not (is_log(table) and shown.any()):
        return
    answered = np.zeros(len(table), bool)
    for column in [rating] if rating else named_like(table.columns, "answer word"):
        if "logged" not in suggested(column):
            answered |= table.levels(column).rows_where(number_in)
    if answered[shown].mean() < 0.2 and 2 * answered[~shown].sum() > shown.sum():
        raise InputError(
            f"In {table.name} the rows that name a picture have no answer. If each picture is rated on a "
            f"screen after it, give {spelled('picture_before', True)}."
        )


def where_advice(condition: str, column: str) -> str:
    """Offer to keep some rows, or to count them all."""
    where, pool = spelled("where", condition), spelled("pool", column)
    return f"Choose rows, as with {where}; or count all together with {pool}."


def _any_by_level(kinds: Levels, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return for each row whether any row of its kind is among ``rows``."""
    return (np.bincount(kinds.codes, rows, len(kinds.texts)) > 0)[kinds.codes]


def illustrations(cells: Levels, pictures: Levels, answers: Levels) -> NDArray[np.bool_]:
    """Return the rows of pages that hold a picture, in a layout of their own, and only a button to go on."""
    if not any("<" in text for text in cells.texts):
        return np.zeros(len(cells.codes), bool)
    pages = cells.map(lambda text: _SOURCE.sub("", text))
    on_page = pd.Series(pictures.codes).groupby(pages.codes).transform("nunique").to_numpy()
    goes_on = answers.rows_where(lambda text: text in ("0", "", "null", "NA"))
    return np.asarray((on_page == 1) & (on_page.max() > 2) & ~_any_by_level(pictures, ~goes_on))


def rating_screens(
    table: Table, pictures: Levels, rating: str, settled: Collection[str]
) -> NDArray[np.bool_]:
    """Return the rows that show a picture on a kind of screen where pictures get rated."""
    rows, answers = pictures.rows_where(bool), table.levels(rating)
    answered = ~answers.rows_where(is_missing)
    numeric, files = answers.rows_where(number_in), pictures.rows_where(picture_in)
    for column in named_like(table.columns, "screen"):
        kinds = table.levels(column)
        for evidence in (files, answered, numeric):
            if (rows & evidence).any() and column not in settled:
                rows &= _any_by_level(kinds, rows & evidence)
        used = np.unique(kinds.codes[rows])
        if (
            1 < len(used) <= _MOST_LEVELS
            and column not in settled
            and all(map(_PLUGIN.search, kinds.texts[used]))
        ):
            # A button that only goes on always gives the same answer.
            asking = [
                kind for kind in used if distinct(answers.codes[rows & answered & (kinds.codes == kind)]) > 1
            ]
            if len(asking) != 1:
                commonest = kinds.texts[np.bincount(kinds.codes[rows]).argmax()]
                raise InputError(
                    f"In {table.name} pictures are answered on several kinds of screen: "
                    f"{listing(kinds.texts[used])}. {where_advice(f'{column}={commonest}', column)}"
                )
            rows &= kinds.codes == asking[0]
    return rows


def refuse_lost_answers(
    table: Table, image: str, pictures: Levels, rating: str, kept: NDArray[np.bool_]
) -> None:
    """Stop if a row without a picture has an answer that may be a rating."""
    lost = (
        table.levels(rating).rows_where(number_in)
        & ~pictures.rows_where(bool)
        & ~table.levels(image).rows_where(bool)
    )
    if not kept.any():
        raise InputError(
            f"No row of {table.name} has both a picture in {image!r} and an answer in {rating!r}."
        )
    if not lost.any():
        return
    row, rest = int(lost.argmax()), table.take(lost)
    for column in rest.columns:
        if holds_pictures(rest, column) and len(set(rest.examples(column))) > 1:
            raise InputError(
                f"{table.where(row, rating)}: this answer's picture is in {column!r}, and the others' in "
                f"{image!r}. Put all names in one column, or leave such rows out with "
                f"{spelled('where', f'{image}!=')}."
            )
    # Merged cells give each name once, and leave it out in the rows below.
    named_once = len(pictures.texts) > pictures.rows_where(bool).sum()
    if not is_log(table) and (named_once or lost.sum() > kept.sum()):
        raise InputError(
            f"{table.where(row, image)}: the name is missing. Write it, or leave such rows out with "
            f"{spelled('where', f'{image}!=')}."
        )


def refuse_stray_names(table: Table, image: str, pictures: Levels) -> None:
    """Stop at a name such as ``Welcome`` among file names: it may be a screen or a picture."""
    strays = [name for name in pictures.texts if "." not in name[-6:]]
    if strays and 2 * len(strays) < sum(map(bool, map(picture_in, pictures.texts))):
        row = first_true(pictures.rows_where(strays[0].__eq__)) or 0
        raise InputError(
            f"{table.where(row, image)}: {strays[0][:60]!r} is no picture file, as the other names are. "
            f"{where_advice(f'{image}!={strays[0]}', image)}"
        )


def refuse_practice(table: Table, settled: Collection[str]) -> None:
    """Stop if a column marks some rows as practice, checks or a survey's preview."""
    for column in table.columns:
        flag = _NOT_THE_STUDY.fullmatch(re.sub(r"^is.?|.?trials?$", "", column, flags=re.I))
        if column in settled or (table.is_numeric(column) and not flag):
            continue
        texts = table.levels(column).texts
        marks = [
            text
            for text in texts[:_MOST_LEVELS]
            if _NOT_THE_STUDY.match(text) or (flag and text.casefold() in ("1", "true", "yes"))
        ]
        if marks and len(marks) < len(texts) <= _MOST_LEVELS:
            raise InputError(
                f"In {table.name} the column {column!r} marks some ratings as {marks[0]!r}. "
                f"{where_advice(f'{column}!={marks[0]}', column)}"
            )


def counts_from_zero(table: Table) -> bool:
    """Say whether the answers are jsPsych's buttons, of which the first is 0."""
    kinds = table.find("trial_type")
    return bool(kinds and all(map(_COUNTS_FROM_ZERO.search, table.levels(kinds).texts)))
