"""Which pictures a person chose to keep or drop. No file is ever deleted: a dropped one is only left out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from mscfast.common.errors import InputError, listing
from mscfast.data import join_names
from mscfast.images.sources import Source
from mscfast.tables import Table, TableLike, read_table

DECISIONS_FILE = "decisions.csv"
PICTURES_FILE = "pictures.csv"
KEEP, DROP = "keep", "drop"


class Selection(NamedTuple):
    """The pictures to use, those to leave out, and the names of flagged ones that nobody has reviewed."""

    kept: list[Source]
    dropped: list[Source]
    undecided: list[str]


def read_decisions(decisions: TableLike) -> dict[str, str]:
    """Return "keep" or "drop" by picture, from the columns ``image`` and ``decision``.

    A row with an empty decision is left out. Any other word, or two verdicts on one picture, raises
    `InputError`.
    """
    table = read_table(decisions, "the decisions")
    decided: dict[str, str] = {}
    for row, (name, text) in enumerate(zip(table.text("image"), table.text("decision"), strict=True)):
        if not (decision := text.casefold()):
            continue
        if decision not in (KEEP, DROP):
            raise InputError(f"{table.where(row, 'decision')}: write keep, drop or nothing, not {text!r}.")
        if not name:
            raise InputError(f"{table.where(row, 'image')}: a decision has no picture.")
        if decided.setdefault(name, decision) != decision:
            raise InputError(f"{table.where(row)}: {name} is both kept and dropped.")
    return decided


def flagged_names(pictures: Table) -> list[str]:
    """Return the pictures that a screening's table flags."""
    rows = zip(pictures.text("image"), pictures.text("flagged"), strict=True)
    return [name for name, flag in rows if flag.casefold() == "true"]


def select_kept(sources: Sequence[Source], decisions: TableLike) -> Selection:
    """Leave out the pictures that were dropped. A flag alone drops nothing.

    ``decisions`` is the folder of a screening, or a table as `read_decisions` takes it. Raises `InputError`
    if a dropped picture is not among ``sources``, since it may be there under another name.
    """
    flagged: list[str] = []
    if not isinstance(decisions, pd.DataFrame | Table) and (folder := Path(decisions)).is_dir():
        decisions, screened = folder / DECISIONS_FILE, (folder / PICTURES_FILE).exists()
        flagged = flagged_names(read_table(folder / PICTURES_FILE)) if screened else []
        if not decisions.exists():
            if screened and not flagged:  # there was nothing to decide
                return Selection(list(sources), [], [])
            raise InputError(f"{folder} has no {DECISIONS_FILE}. Keep or drop pictures with mscfast review.")
    decided = read_decisions(decisions)
    names = list(decided)
    join = join_names(names, [source.name for source in sources], ("the decisions", "the pictures"))
    if missing := [name for name in join.only_left if decided[name] == DROP]:
        raise InputError(
            f"The decisions drop pictures that are not among those given: {listing(missing)}. "
            "Give the pictures that were screened, or take these rows out."
        )
    dropping = {
        right for left, right in zip(join.left, join.right, strict=True) if decided[names[left]] == DROP
    }
    if len(dropping) == len(sources):
        raise InputError("The decisions drop every picture.")
    return Selection(
        [source for place, source in enumerate(sources) if place not in dropping],
        [sources[place] for place in sorted(dropping)],
        [name for name in flagged if name not in decided],
    )
