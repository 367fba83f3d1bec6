"""Telling what a row of a rating table is: a trial, a rater, or a picture with its counts or its score."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mscfast.common.checks import Floats
from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data.answers import is_rated
from mscfast.data.headers import COUNT_STEM, PERSON_STEM, PICTURE_STEM, named_like, suggested
from mscfast.data.layout import Layout
from mscfast.data.matrix import picture_headings
from mscfast.data.roles import NO_ANSWERS, AmbiguousError, find_picture, names_people, row_label, undecided
from mscfast.data.screens import is_log
from mscfast.tables.table import Table, header_key

# "votes_3", "c3", "3", "-3", "3 stars", "5 (very beautiful)"
_NUMBERED = re.compile(r"(?P<stem>\D*?)(?P<number>(^-)?\d{1,5})(\.0)?(?P<anchor>stars?|[\s_:=(-]\D*)?")
_LEAST_RUN = 3
_MOST_CATEGORIES = 11
_HIGHEST_ANSWER = 100


class Run(NamedTuple):
    """Columns such as ``c1``, ``c2``, …: what their headers share, and each by its number."""

    stem: str
    columns: dict[int, str]
    anchored: bool  # as in "5 (very beautiful)"


def numbered_runs(table: Table, taken: Collection[str | None]) -> list[Run]:
    """Return each family of numbered columns. Pairs count only where there is no longer run."""
    families: defaultdict[str, dict[int, str]] = defaultdict(dict)
    anchors = defaultdict(set)
    for column in table.columns:
        parts = _NUMBERED.fullmatch(column.casefold())
        if parts and column not in taken and not table.is_nameless(column):
            stem = re.sub(r"[\W_]", "", parts["stem"])
            families[stem].setdefault(int(parts["number"]), column)
            anchors[stem].add(parts["anchor"])
    runs = [
        Run(
            stem,
            dict(sorted(run.items())),
            not stem and (len(anchors[stem]) > 2 or "star" in str(anchors[stem])),
        )
        for stem, run in families.items()
    ]
    return [run for run in runs if len(run.columns) >= _LEAST_RUN] or [
        run for run in runs if len(run.columns) > 1
    ]


def _is_msc(table: Table) -> bool:
    if len(table.columns) >= 26:  # the paper fixes the places, whatever the headers say
        numeric = "".join(".#"[table.is_numeric(column)] for column in table.columns[:26])
        if re.fullmatch(r".#{5}\.#.{4}\.#{5}\.#{7}", numeric):
            return True
    return bool(table.find("Mu") and table.find("FminsearchFVAL", "FVAL"))


def _is_ava(table: Table) -> bool:
    """AVA.txt has no header, and each row starts with its number and a picture's id."""
    headless = not table.has_header or table.columns == [*map(str, range(len(table.columns)))]
    if not (headless and len(table.columns) == 15 and all(map(table.is_numeric, table.columns))):
        return False
    ids = table.numbers(table.columns[1])
    return bool(len(np.unique(ids)) == len(ids) and np.median(ids) > _HIGHEST_ANSWER)


def is_scored(table: Table) -> bool:
    """Say whether a table is one that ``mscfast fit`` wrote."""
    return all(map(table.find, ("mu", "method", "scale_low", "scale_high")))


def _add_up(values: Floats, totals: Floats | None) -> bool:
    """Say whether rows add up to their stated totals, to one total, or as shares do."""
    sums = np.nansum(values, axis=1)
    filled = sums[sums > 0]
    if not filled.size or np.nanmin(values) < 0 or np.nanmin(values) == np.nanmax(values):
        return False
    if totals is not None and np.mean(sums == totals) > 0.5:
        return True
    whole = 1 if np.median(filled) < 10 else 100
    if (values % 1 > 0).any() and np.mean(np.abs(filled / whole - 1) < 0.03) > 0.75:
        return True
    return len(filled) > 2 and bool(np.mean(filled == np.median(filled)) >= 0.75)


def _are_counts(table: Table, columns: list[str], run: Run | None, total: str | None) -> bool:
    """Say whether there is evidence of counts: in the headers, in equal totals, or in values of no scale."""
    said = bool(run and (COUNT_STEM.fullmatch(run.stem) or run.anchored))
    if (run and PERSON_STEM.fullmatch(run.stem)) or not all(map(table.is_numeric, columns)):
        return False
    values = np.column_stack([table.numbers(column) for column in columns])
    low, high = np.nanmin(values), np.nanmax(values)
    sums_ratings = header_key(total or "") == "total" and low > 0  # a matrix can have a column of sums too
    if _add_up(values, table.numbers(total) if total and not sums_ratings else None):
        return True
    if said:  # unless every cell could be a rating, as in a column for each of the coders c1 to c5
        return not (high <= 10 and values.size > 20 and (low >= 1 or len(columns) > _MOST_CATEGORIES))
    medians = np.nanmedian(values, axis=0)
    uneven = medians.max() > 3 * medians.min()  # raters differ less than the categories of a histogram
    whole = low >= 0 and not (values % 1 > 0).any()
    return bool(
        whole
        and high > _HIGHEST_ANSWER
        and uneven
        and len(columns) <= _MOST_CATEGORIES
        and (run or not table.has_header)
    )


def _with_counts(table: Table, layout: Layout, columns: list[str], run: Run | None) -> Layout:
    if run:
        low, high = min(run.columns), max(run.columns)
        if absent := sorted(set(range(low, high)) - set(run.columns)):
            raise InputError(
                f"{table.name} has the columns {listing(columns)}, but none numbered {absent[0]}. "
                f"Add it, or name the columns of counts with {spelled('counts')}."
            )
        layout = replace(layout, scale=layout.scale or (low, high))
    elif not all(map(table.is_nameless, columns)):
        raise InputError(
            f"{table.name} holds counts under the headers {listing(columns, 20)}, whose order cannot be "
            f"told. Name them with {spelled('counts')}, from the lowest category to the highest."
        )
    return replace(layout, kind=layout.kind or "wide", counts=columns)


def _unclear(table: Table, columns: list[str], run: Run | None, labelled: bool) -> InputError:
    """Return the error that names each reading of a block of numbers, the likeliest first."""
    means = named_like(columns, "mean word")
    score = f" If one is a picture's ready score, give {spelled('score', (means or columns)[0])}."
    if not run and (means or len(columns) < _LEAST_RUN):
        return InputError(
            f"{table.name} has a row for each picture, and no votes; it has {listing(columns, 20)}.{score}"
        )
    worded = not run and table.has_header
    readings = [
        f"a rater's ratings, with a row for each picture: {spelled('kind', 'image-rows')}",
        f"the count of one answer: {spelled('counts') if worded else spelled('kind', 'wide')}",
    ]
    if not labelled:
        by_rater = f"a picture's ratings, with a row for each rater: {spelled('kind', 'rater-rows')}"
        of_people = named_like(table.columns, "personal") or names_people(table, table.columns[0])
        readings.insert(0 if of_people else 1, by_rater)
    return InputError(
        f"Cannot tell what {table.name} holds from {columns[0]!r} to {columns[-1]!r}. Each column may be "
        f"{'; or '.join(readings)}.{score * worded}"
    )


def _number_columns(table: Table, layout: Layout, taken: Collection[str | None]) -> list[str]:
    """Return the columns that could hold ratings or counts: no ids, and nothing that a program logged."""
    free = [column for column in table.columns if column not in taken]
    return [
        column
        for column in free
        if is_rated(table, column, layout)
        and not suggested(column).intersection({*NO_ANSWERS, "total"} - {"image"})
    ]


def _of_pictures(table: Table, layout: Layout, image: str | None) -> Layout:
    """Return the layout of a table whose rows are no trials. ``image`` is its column of pictures, if any."""
    total = layout.total or next(
        (one for one in named_like(table.columns, "total") if one not in layout.counts), None
    )
    taken = {image, total, layout.category, layout.scene, *layout.rater}
    runs = numbered_runs(table, taken)
    run = runs[0] if len(runs) == 1 else None
    columns = [*layout.counts] or ([*run.columns.values()] if run else [])
    label = image or row_label(table, {*columns, *filter(None, taken)})
    columns = columns or _number_columns(table, layout, {*taken, label})
    known = replace(layout, image=[label] if label else (), total=total)
    if layout.counts:
        return _with_named_counts(table, known, run)
    scores = [*filter(None, [table.find("mu", "score", "mos")])] or named_like(columns, "score")
    if layout.kind == "scores" or layout.score or (not layout.kind and scores and not run):
        return _with_score(table, replace(known, total=None), scores or columns)
    if len(runs) > 1 or not columns:
        raise InputError(
            f"Cannot tell which columns of {table.name} hold the votes; it has {listing(table.columns, 20)}. "
            f"Name the counts with {spelled('counts')}; the columns of a matrix with {spelled('columns')} "
            f"and {spelled('kind')}; or, for trials, {spelled('image')} and {spelled('rating')}."
        )
    if (
        layout.kind
        or layout.total
        or (len(columns) >= (2 if run else _LEAST_RUN) and _are_counts(table, columns, run, total))
    ):
        return _with_counts(table, known, columns, run)
    if run and (rows := _rows_of_matrix(run, image)):
        return replace(layout, kind=rows)
    raise _unclear(table, columns, run, image is not None)


def _rows_of_matrix(run: Run, image: str | None) -> str | None:
    if PERSON_STEM.fullmatch(run.stem):
        return "image-rows"
    return "rater-rows" if PICTURE_STEM.fullmatch(run.stem) and not image else None


def _with_named_counts(table: Table, layout: Layout, run: Run | None) -> Layout:
    if len(set(layout.counts)) < max(2, len(layout.counts)):
        raise InputError(f"The counts need two or more different columns, not {listing(layout.counts)}.")
    if (
        not layout.kind
        and run
        and _rows_of_matrix(run, None) == "image-rows"
        and layout.counts[0] in run.columns.values()
    ):
        raise InputError(
            f"The columns {listing(layout.counts, 3)} of {table.name} are named like raters. Give "
            f"{spelled('kind', 'image-rows')} in place of the counts, or add {spelled('kind', 'wide')} if "
            "they are counts."
        )
    return replace(layout, kind=layout.kind or "wide")


def _with_score(table: Table, layout: Layout, candidates: list[str]) -> Layout:
    if not layout.score and len(candidates) != 1:
        raise undecided(table, "is the score", "score", candidates)
    return replace(layout, kind="scores", score=layout.score or candidates[0])


def _in_fixed_places(table: Table, layout: Layout) -> Layout:
    first, categories = (0, 5) if layout.kind == "msc" else (1, 10)
    named = next(iter(layout.image), None) or find_picture(table)
    first = table.columns.index(named) if named else min(first, len(table.columns) - 1)
    image, *counts = table.columns[first : first + 1 + categories]
    if len(counts) < categories and not layout.counts:
        raise InputError(
            f"The {str(layout.kind).upper()} layout has {categories} columns of votes after {image!r}, but "
            f"{table.name} has too few columns there. Name them with {spelled('counts')}."
        )
    return replace(layout, image=[image], counts=layout.counts or counts)


def _kind_of_trials(
    table: Table, layout: Layout, image: str | None, pictures: Collection[str] | None
) -> str | None:
    """Return "long" or "rater-rows" where the options, the headers or the repeats settle it."""
    if layout.rating and (table.find(layout.rating) or is_log(table)):
        return "long"
    if not image and len(picture_headings(table, pictures)) > 1:
        return "rater-rows"
    rater = next(iter(layout.rater or [*filter(table.examples, named_like(table.columns, "rater"))]), None)
    runs = [run for run in numbered_runs(table, {image}) if len(run.columns) >= _LEAST_RUN]
    if image is None and rater and len(table.levels(rater).texts) == len(table):
        return "rater-rows" if runs or table.descriptions or layout.columns else "long"
    if layout.rater or layout.order or is_log(table):
        return "long"
    if not rater and len(named_like(table.columns, "mean word")) > 1:  # norms
        return None
    repeated = image is not None and len(table.levels(image).texts) < 0.75 * len(table)
    if runs and (not repeated or COUNT_STEM.fullmatch(runs[0].stem)):
        return None
    answered = image is None and named_like(table.columns, "answer") and not row_label(table)
    by_trial = {*map(header_key, table.columns)} & {"response", "answer"} or named_like(
        table.columns, "trial", "rt"
    )
    return "long" if rater or repeated or answered or (image and by_trial) or layout.rating else None


def _with_real_names(table: Table, layout: Layout) -> Layout:
    """Spell each named column as the table does. A matrix gets its rater or picture column only later."""
    one = {
        name: table.column(given)
        for name in ("total", "score", "category", "scene")
        if (given := getattr(layout, name))
    }
    return replace(layout, counts=[*map(table.column, layout.counts)], **one)  # type: ignore[arg-type]


def find_shape(table: Table, layout: Layout, pictures: Collection[str] | None = None) -> Layout:
    """Return the layout with its kind and, unless the rows hold trials, the columns that this kind needs."""
    layout = _with_real_names(table, layout)
    if layout.kind in ("long", "rater-rows", "image-rows"):
        return layout
    unnamed = not (
        layout.kind or layout.counts or layout.total or layout.score or layout.rating or layout.rater
    )
    if unnamed and (fixed := "msc" if _is_msc(table) else "ava" if _is_ava(table) else None):
        layout = replace(layout, kind=fixed)
    if unnamed and is_scored(table):
        layout = replace(layout, kind="scores")
    layout = replace(layout, image=[table.find(name) or name for name in layout.image])
    if layout.kind in ("msc", "ava"):
        return _in_fixed_places(table, layout)
    image = next(filter(table.find, layout.image), None)
    ambiguity = None
    try:
        image = image or find_picture(table, pictures)
    except AmbiguousError as error:
        ambiguity = error
    of_trials = not (layout.kind or layout.counts or layout.total or layout.score)
    if of_trials and (kind := _kind_of_trials(table, layout, image, pictures)):
        return replace(layout, kind=kind)
    if ambiguity:
        raise ambiguity
    return _of_pictures(table, layout, table.column(layout.image[0]) if layout.image else image)
