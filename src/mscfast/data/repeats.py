"""Why a rater has several answers to one picture: a second showing, another question, or another person."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats, Indices
from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data.headers import named_like, suggested
from mscfast.data.keys import determines, distinct, together
from mscfast.data.layout import FILES
from mscfast.data.screens import where_advice
from mscfast.tables.table import Levels, Table

_MOST_LEVELS = 50
_ORDINAL = re.compile(r"first|second|third|fourth|(re)?test|pre|post|[a-d]|\D*\d+\D*", re.I)
_FINAL_ANSWER = re.compile("endValue$|^response$")  # Gorilla logs each move of a slider too
_LEAST_PAIRS = 8


def _different_questions(table: Table, column: str) -> InputError:
    values = sorted(table.levels(column).texts, key=lambda value: not _FINAL_ANSWER.search(value))
    return InputError(
        f"In {table.name} the column {column!r} tells a picture's answers apart ({listing(values)}), so they "
        f"may be answers to different questions. {where_advice(f'{column}={values[0]}', column)}"
    )


def refuse_several_questions(table: Table, image: Indices, settled: Collection[str]) -> None:
    """Stop if a column that is called a question has several for one picture, even from different raters."""
    for column in named_like(table.columns, "question"):
        codes, texts = table.levels(column)
        if (
            column not in settled
            and len(texts) <= _MOST_LEVELS
            and not table.is_numeric(column)
            and not determines(image, codes)
        ):
            raise _different_questions(table, column)


def refuse_repeated_files(table: Table, raters: Levels, image: Indices) -> None:
    """Stop if a rater has the same pictures in several files, and no column says how these differ."""
    files = table.parts
    if len(files.texts) > 1 and distinct(raters.codes, image, files.codes) > 1.05 * distinct(
        raters.codes, image
    ):
        pair = together(raters.codes, image)
        twice = pd.Series(files.codes).groupby(pair).transform("nunique").to_numpy() > 1
        own = pair == pair[twice.argmax()]
        raise InputError(
            f"The rater {raters.text[own][0]!r} has the same pictures in {listing(files.take(own).texts)}. "
            f"If these are sessions with one question, give {spelled('pool', FILES)}; else name the files of "
            "one question."
        )


def _first_two(owner: Indices, levels: Indices, values: Floats) -> pd.DataFrame:
    """Return each owner's mean value under the first two levels, where it has both."""
    first = levels <= 1
    return pd.Series(values[first]).groupby([owner[first], levels[first]]).mean().unstack().dropna()


def _agreement(pairs: pd.DataFrame) -> float:
    """Return Fisher's z of two columns' correlation in standard errors, or 0 where there is none to take."""
    if pairs.shape[1] < 2 or len(pairs) < _LEAST_PAIRS or (pairs.nunique() < 2).any():
        return 0.0
    return float(
        np.arctanh(np.corrcoef(pairs.to_numpy().T)[0, 1].clip(-0.999, 0.999)) * np.sqrt(len(pairs) - 3)
    )


def are_other_people(sample: Levels, rater: Indices, image: Indices, ratings: Floats) -> bool:
    """Say whether equal ids in two samples share no taste, as the same person would."""
    own = ratings - pd.Series(ratings).groupby(together(image, sample.codes)).transform("mean").to_numpy()
    pairs = _first_two(together(rater, image), sample.codes, own)
    return len(pairs) >= 10 * _LEAST_PAIRS and _agreement(pairs) < 3


def telling_columns(table: Table, rater: Indices, image: Indices, taken: Collection[str]) -> list[str]:
    """Return the columns with a few values that tell apart a rater's answers to one picture."""
    if set(table.columns) <= set(taken) or distinct(rater, image) == len(table):
        return []
    pair = together(rater, image)
    showings = np.bincount(pair)
    again = showings[pair] > 1
    excess = again.sum() - (showings > 1).sum()

    def tells(column: str) -> bool:
        roles, numeric = suggested(column), table.is_numeric(column)
        if column in taken or (roles & {"trial", "logged", "counter"} and "block" not in roles):
            return False
        codes = table.levels(column).codes[again]
        known = roles & {"block", "question", "sample"}
        if distinct(codes) > (showings.max() if numeric and not known else _MOST_LEVELS):
            return False
        # Among a few repeats, any column may differ by chance.
        explained = distinct(pair[again], codes) - (showings > 1).sum()
        return bool(
            explained >= 0.4 * excess
            and (
                known
                or (explained >= 0.9 * distinct(pair[again]) and 20 * again.sum() >= len(pair) and excess > 2)
            )
        )

    return [*filter(tells, table.columns)]


def showing_column(
    table: Table, columns: list[str], pair: Indices, image: Indices, ratings: Floats, settled: Collection[str]
) -> str | None:
    """Return the column that numbers the showings of a picture. Stop if one may name different questions."""
    blocks = []
    for column in columns:
        levels = table.levels(column)
        numbered = "block" in suggested(column) and all(map(_ORDINAL.fullmatch, levels.texts))
        if column in settled or (numbered and _agreement(_first_two(image, levels.codes, ratings)) > -2):
            blocks.append(column)
    known = [table.levels(column).codes for column in blocks]
    for column in columns:
        # What only goes with the showing, as the day does with the session, is not a question.
        if column not in blocks and (
            not known or distinct(pair, *known, table.levels(column).codes) > distinct(pair, *known)
        ):
            raise _different_questions(table, column)
    return next(iter(named_like(blocks, "block")), None)
