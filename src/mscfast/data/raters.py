"""Who gave each answer: by a column, by the file's name, or by an id together with its sample."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mscfast.data.keys import combined, distinct, ids, nobody
from mscfast.data.roles import crossed_rater, headed_rater
from mscfast.data.sources import file_label
from mscfast.tables.table import Levels, Table


def find_rater(whole: Table, shown: NDArray[np.bool_], images: Levels, taken: set[str]) -> tuple[str, ...]:
    """Return the column of raters, if any. The rows ``shown`` are those that have one of the ``images``."""
    table, image = whole.take(shown), images.codes if any(images.texts) else None
    files = table.parts.codes
    found = headed_rater(table, image, taken)
    if not found and not shown.all():  # a log may ask for the id on a screen of its own
        found = headed_rater(whole.take(~shown), None, taken)
    if found and distinct(files) > 1 and len({*whole.levels(found).texts} - {""}) == 1:
        return ()  # every file has the program's default id
    if not found and image is not None and (distinct(files) == 1 or 2 * distinct(files, image) < len(image)):
        found = crossed_rater(table, image, taken)
    return (found,) if found else ()


def rater_names(table: Table, columns: Sequence[str]) -> Levels:
    """Return each row's rater. An id that a file gives only once holds for all of it; so does its name."""
    files = table.parts.map(file_label)
    if not columns:
        return files if len(files.texts) > 1 else nobody(len(table))
    raters = combined([ids(table, column) for column in columns])
    blank = ~raters.rows_where(bool)
    if not blank.any():
        return raters
    pairs = np.unique([files.codes[~blank], raters.codes[~blank]], axis=1)
    named = np.bincount(pairs[0], minlength=len(files.texts))
    fallback = np.where((named == 0) & (len(files.texts) > 1), files.texts, "")
    once = pairs[:, named[pairs[0]] == 1]
    fallback[once[0]] = raters.texts[once[1]]
    codes = np.where(blank, len(raters.texts) + files.codes, raters.codes)
    return Levels(codes, np.concatenate([raters.texts, fallback])).map(str).take(np.arange(len(table)))
