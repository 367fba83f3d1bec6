"""From a column's cells to ratings: answers as words, codes for no answer, and the scale."""

import math
import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from mscfast.common.checks import Floats, first_true
from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data.keys import id_text
from mscfast.data.layout import Layout
from mscfast.tables.cells import is_missing, is_number, readings
from mscfast.tables.table import Table

_NUMBER_FIRST = re.compile(r"([+\-−]?\d+)(?:\s*[-–=:.)(]|\s)\s*[^\W\d]\D*")  # 5 - very beautiful
_NUMBER_LAST = re.compile(r"""(?:\D*?[\s(\[=]|num_)['"]?([+\-−]?\d+)['")\]]*""")  # ugly (1), num_5, ['5']
_USUAL_CODE = re.compile(r"-1|-[789]|-?9+|-?9+[0678]|-?(66+|77+|88+)")
_MOST_CODES = 3  # at one end
_MOST_CATEGORIES = 12
_FEW_ANSWERS = 20
_EXPECTED_IN_GAP = 6  # answers, whose absence has a chance of 1 in 400


def number_in(text: str) -> str | None:
    """Return the number that an answer is or carries, as ``5 - very beautiful`` does, or else None."""
    if is_number(text):
        return text
    found = len(text) < 200 and (_NUMBER_FIRST.fullmatch(text) or _NUMBER_LAST.fullmatch(text))
    return found[1] if found else None


def _key(answer: object) -> str:
    return " ".join(id_text(str(answer)).casefold().split())


def missing_numbers(layout: Layout) -> list[float]:
    """Return those codes for no answer that are numbers."""
    return [value for code in layout.missing if (value := readings(str(code)).get(".")) is not None]


def as_numbers(table: Table, column: str, layout: Layout, *, labelled: bool = True) -> Floats:
    """Return a column of answers as numbers. Words that mean no answer become NaN; numeric codes stay."""
    labels = layout.labels if labelled else ()
    if not labels:
        try:
            return table.numbers(column)
        except InputError:
            pass  # some cell has words
    levels, skipped = table.levels(column), {*map(_key, layout.missing)}
    low = layout.scale[0] if layout.scale else 1
    places = {_key(label): f"{low + place:g}" for place, label in enumerate(labels)}

    def number(text: str) -> str | None:
        if _key(text) in places:
            return places[_key(text)]
        if is_missing(text) or text == "[]" or _key(text) in skipped:
            return ""
        return None if labels else number_in(text)

    if words := [text for text in levels.texts if number(text) is None]:
        cell = table.where(int(levels.rows_where(words[0].__eq__).argmax()), column)
        as_labels = f"give all answers in their order, lowest first, with {spelled('labels')}"
        advice = (
            f"The column has the words {listing(map(repr, words), 12)}: {as_labels}"
            if 2 * len(words) > len(levels.texts) and not labels
            else f"Correct it; or, if it means no answer, give {spelled('missing', words[0])}; or {as_labels}"
        )
        raise InputError(
            f"{cell}: {words[0][:60]!r} is not {'among the labels' if labels else 'a number'}. {advice}."
        )
    return table.with_columns({column: levels.map(lambda text: number(text) or "").as_cells()}).numbers(
        column
    )


def _looks_coded(value: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(f"{value:g}"))


def _is_apart(end: Floats, bulk: Floats, counts: NDArray[np.intp], answers: int, cautious: bool) -> bool:
    """Say whether the values at one end, seen ``counts`` times, are no part of the scale of the others."""
    gap, width = np.abs(end[:, None] - bulk[[0, -1]]).min(), bulk[-1] - bulk[0]
    coded, whole = all(map(_looks_coded, end)), not (bulk % 1).any()
    if (end % 1).any() or (cautious and not coded):
        return False
    if whole and width < _MOST_CATEGORIES:
        if end[-1] < 0 <= bulk[0] and bulk[-1] >= 2 - end[-1] and coded:  # -1 beside 0 to 6
            return True
        step = np.gcd.reduce(np.diff(bulk).astype(int))
        starts_scale = (end == 1).all()
        return bool(gap > step and not starts_scale and (coded or gap > width or answers >= _FEW_ANSWERS))
    if coded and end[-1] < 0 <= bulk[0] and bulk[-1] > 10 and answers >= _FEW_ANSWERS:
        return True
    return bool((coded and gap > width / 2) or (gap > width and counts.min() > 1 and len(bulk) > 4))


def suspected_codes(values: Floats, *, cautious: bool = False) -> list[float]:
    """Return the values that lie apart at either end. ``cautious`` allows only usual codes, such as -99."""
    used, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    answers, codes = int(counts.sum()), []
    while True:
        sizes = [size for size in range(1, _MOST_CODES + 1) if len(used) - size >= max(size, 2)]
        splits = [(slice(-size, None), slice(-size)) for size in sizes]
        splits += [(slice(size), slice(size, None)) for size in sizes]
        for end, bulk in splits:
            rare = 2 * counts[end].sum() < answers or all(map(_looks_coded, used[end]))
            if rare and _is_apart(used[end], used[bulk], counts[end], answers, cautious):
                codes += used[end].tolist()
                used, counts = used[bulk], counts[bulk]
                break
        else:
            return sorted(codes)


def _unexplained_gap(values: Floats, any_start: bool) -> str | None:
    """Return the unused categories of a short scale that so many answers would not have left by chance."""
    used, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(used) > _MOST_CATEGORIES or (used % 1).any():
        return None
    step = np.gcd.reduce(np.diff(used).astype(int))
    expected = (np.diff(used) / step - 1) * np.sqrt(counts[1:] * counts[:-1])
    if (place := first_true(expected >= _EXPECTED_IN_GAP)) is not None and np.median(np.diff(used)) == step:
        return f"between {used[place]:g} and {used[place + 1]:g}"
    if not any_start and step == 1 and used[0] > 3 and (used[0] - 1) * counts[0] / 4 >= _EXPECTED_IN_GAP:
        return f"below {used[0]:g}"
    return None


def _ends(values: Floats, from_zero: bool) -> tuple[float, float]:
    low, high = math.floor(np.nanmin(values)), math.ceil(np.nanmax(values))
    return float(min(low, 0 if from_zero else 1)), float(high)


def inferred_scale(
    table: Table, column: str, values: Floats, layout: Layout, from_zero: bool, any_start: bool
) -> tuple[float, float]:
    """Return a scale from 1, or from any lower answer, to the highest. Stop if the answers do not fit one."""
    if np.isnan(values).all() or np.nanmin(values) == np.nanmax(values):
        raise InputError(
            f"{table.name}, column {column!r}: too few different answers to tell the scale. "
            f"Give {spelled('scale')}."
        )
    ends = _ends(values, from_zero)
    as_ids = (
        f"If they are a survey's choice ids, give them all, lowest answer first, with {spelled('labels')}."
    )
    as_ratings = f"If all are ratings as they stand, give {spelled('scale', ends)}."
    if codes := [code for code in suspected_codes(values) if code not in layout.not_missing]:
        others, row = values[~np.isin(values, codes)], int(np.isin(values, codes).argmax())
        as_codes = f"If that means no answer, give {spelled('missing', *layout.missing, *codes)}."
        likely_codes = all(map(_looks_coded, codes)) or min(codes) > np.nanmax(others) or max(codes) <= 0
        advice = [as_codes, as_ratings, as_ids] if likely_codes else [as_ids, as_ratings, as_codes]
        raise InputError(
            f"{table.where(row, column)}: the answers lie from {np.nanmin(others):g} to "
            f"{np.nanmax(others):g}, and apart from them at {listing(f'{code:g}' for code in codes)}. "
            f"{' '.join(advice)}"
        )
    if not layout.not_missing and (gap := _unexplained_gap(values, any_start)):
        raise InputError(
            f"{table.name}, column {column!r}: no answer lies {gap}, which is hardly chance. {as_ids} "
            f"{as_ratings} Name a code for no answer with {spelled('missing')}."
        )
    return ends


def read_answers(
    table: Table, column: str, layout: Layout, *, from_zero: bool, any_start: bool
) -> tuple[Floats, tuple[float, float]]:
    """Return the ratings, with NaN for no answer, and the ends of their scale.

    With ``any_start``, answers may begin far above 1: that shifts scores, but no effect in a model.
    """
    values = as_numbers(table, column, layout)
    if layout.labels:
        low = layout.scale[0] if layout.scale else 1.0
        if layout.scale and layout.scale[1] - low + 1 != len(layout.labels):
            raise InputError(
                f"The scale {low:g} to {layout.scale[1]:g} does not fit {len(layout.labels)} labels."
            )
        return values, (low, low + len(layout.labels) - 1)
    values[np.isin(values, missing_numbers(layout))] = np.nan
    low, high = layout.scale or inferred_scale(table, column, values, layout, from_zero, any_start)
    if (row := first_true((values < low) | (values > high))) is not None:
        raise InputError(
            f"{table.where(row, column)}: a rating must be from {low:g} to {high:g}, not {values[row]:g}. "
            f"If that means no answer, give {spelled('missing', *layout.missing, values[row])}."
        )
    return values, (low, high)


def read_attribute(table: Table, column: str, layout: Layout, *, every_code: bool = False) -> Floats:
    """Return another rated column, whose scale may be its own. Stop at a code that nothing explains.

    On a slider from 0 to 100, 9 is an answer even if it is a code on the response's scale. So a code counts
    only outside the column's other values, unless it was given for this column: ``every_code``.
    """
    values = as_numbers(
        table, column, layout, labelled=bool(layout.labels) and _has_labels(table, column, layout.labels)
    )
    codes = missing_numbers(layout)
    others = values[~np.isin(values, codes) & ~np.isnan(values)]
    outside = (values < others.min(initial=np.inf)) | (values > others.max(initial=-np.inf))
    values[np.isin(values, codes) & (outside | every_code)] = np.nan
    if found := [code for code in suspected_codes(values, cautious=True) if code not in layout.not_missing]:
        raise InputError(
            f"{table.where(int(np.isin(values, found).argmax()), column)}: "
            f"{listing(f'{code:g}' for code in found)} looks like a code for no answer. If it is, give "
            f"{spelled('missing', *layout.missing, *found)}; if it is a real value, "
            f"{spelled('not_missing', *found)}."
        )
    return values


def _has_labels(table: Table, column: str, labels: Collection[str]) -> bool:
    """Say whether a column has the response's words. Its numbers may be on any other scale."""
    return not table.is_numeric(column) and bool({*map(_key, table.examples(column))} & {*map(_key, labels)})


def is_rated(table: Table, column: str, layout: Layout) -> bool:
    """Say whether a column holds numbers, or answers that stand for numbers."""
    if table.is_numeric(column) or (layout.labels and _has_labels(table, column, layout.labels)):
        return True
    texts = table.examples(column, 50)
    return bool(texts) and all(is_number(text) or _NUMBER_FIRST.fullmatch(text) for text in texts)
