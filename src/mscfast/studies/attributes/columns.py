"""What a column's name and values say about its role."""

import re

import numpy as np

from mscfast.ratings import FIT_COLUMNS
from mscfast.tables import Table
from mscfast.tables.table import header_key

PICTURE_HEADERS = ("image", "filename", "file", "img_file", "image_name", "image_id", "picture", "img")

_ID_ENDING = "(id|no|nr|num|number|code|name|index)?"
_ROLES = {
    "rater": re.compile(
        f"(rater|subj|subject|sub|participant|pp|observer|worker|user|judge|viewer|respondent){_ID_ENDING}"
    ),
    "item": re.compile(f"(item|stim|stimulus|image|img|picture|photo|painting|artwork|file){_ID_ENDING}"),
}
_COUNTER = re.compile(rf"(row|trial|session|block|repetition|order){_ID_ENDING}|index|level0|unnamed:\d+")
_LAST_WORD_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z0-9](ID|Id)$")
_VOTE_COUNT = re.compile(r"votes?\d+")
_WRITTEN_BY_FIT = {header_key(name) for name in FIT_COLUMNS}


def likely_grouping(table: Table, role: str, taken: set[str]) -> str | None:
    """Return a column outside ``taken`` that is named like a rater or an item, and whose values repeat."""
    named = (name for name in table.columns if _ROLES[role].fullmatch(header_key(name)) and name not in taken)
    return next((name for name in named if 1 < len(set(table.text(name))) < len(table)), None)


def why_no_attribute(table: Table, column: str) -> str | None:
    """Return the reason why a column of the ratings is not an attribute by default, if there is one."""
    key = header_key(column)
    if not table.is_numeric(column):
        return "not numbers"
    if key in _WRITTEN_BY_FIT or _VOTE_COUNT.fullmatch(key):
        return "votes, or the output of mscfast fit"
    if _LAST_WORD_ID.search(column) or any(role.fullmatch(key) for role in (*_ROLES.values(), _COUNTER)):
        return "ids"
    if column == f"column {table.columns.index(column) + 1}" and table.has_header:
        return "no header"
    return "ids" if (np.diff(table.numbers(column)) == 1).all() else None
