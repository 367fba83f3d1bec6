"""Which pictures are edits, and of what: from a manifest, from columns, or from MSC's flags and names."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.checks import first_true
from mscfast.common.errors import InputError, listing, suggestion
from mscfast.data.join import join_pictures
from mscfast.data.layout import Layout
from mscfast.data.names import CATEGORIES, UNKNOWN, parse_name
from mscfast.data.roles import picture_column
from mscfast.data.shapes import is_scored
from mscfast.tables import Table, TableLike, read_table

_FLAG_PLACES = {"uglified": 19, "auto-uglified": 21, "beautified": 23}  # columns T, V and X
_SPELLINGS = {name.replace("-", ""): name for name in (*CATEGORIES, UNKNOWN)} | {
    "unmodified": "original",
    "": UNKNOWN,
}


def _from_names(names: Sequence[str]) -> pd.DataFrame:
    parsed = map(parse_name, names)
    return pd.DataFrame([(name.category, name.scene) for name in parsed], columns=["category", "scene"])


def _from_flags(table: Table) -> NDArray[np.str_] | None:
    if len(table.columns) <= max(_FLAG_PLACES.values()) and not all(map(table.find, _FLAG_PLACES)):
        return None
    flags = [
        table.numbers(table.find(name) or table.columns[place]) > 0 for name, place in _FLAG_PLACES.items()
    ]
    if (row := first_true(np.sum(flags, axis=0) > 1)) is not None:
        raise InputError(f"{table.where(row)}: the picture is flagged as more than one kind of edit.")
    return np.select(flags, [*_FLAG_PLACES], "original")


def _categories(table: Table, column: str, named: bool) -> NDArray[np.object_] | None:
    """Return a column's categories, or None if it is the user's own, with words such as "scrambled"."""
    codes, texts = table.levels(column)
    known = [_SPELLINGS.get(re.sub(r"[\s_-]", "", text.casefold())) for text in texts]
    others = [text for text, category in zip(texts, known, strict=True) if category is None]
    slips = (get_close_matches(text.casefold(), CATEGORIES, cutoff=0.8) for text in others)
    if not named and not (set(known).intersection(CATEGORIES) and all(slips)):
        return None
    if others:
        cell = table.where(int(np.argmax(texts[codes] == others[0])), column)
        raise InputError(f"{cell}: {others[0]!r} is no category. {suggestion(others[0], CATEGORIES)}")
    return np.array(known, object)[codes]


def _from_columns(table: Table, category: str | None, scene: str | None) -> pd.DataFrame:
    """Unless they are named, columns count only where they speak of edits, not of "forest" or "indoor"."""
    labels = pd.DataFrame(index=range(len(table)))
    if (column := category or table.find("category")) and (
        known := _categories(table, column, bool(category))
    ) is not None:
        labels["category"] = known
    if scene := scene or (table.find("scene") if "category" in labels or is_scored(table) else None):
        labels["scene"] = table.text(scene)
    return labels


def _from_manifest(manifest: Table, names: Sequence[str], source: str) -> tuple[pd.DataFrame, list[str]]:
    listed = manifest.text(picture_column(manifest)).tolist()
    labels = _from_columns(manifest, manifest.column("category"), None)
    if "scene" not in labels:
        labels["scene"] = _from_names(listed)["scene"]
    joined = join_pictures(names, labels.set_axis(listed), (source, manifest.name))
    return joined.frame.fillna({"category": UNKNOWN, "scene": ""}), joined.notes[: bool(joined.only_left)]


def picture_labels(
    names: Sequence[str], manifest: TableLike | None = None, source: str = "the set"
) -> tuple[pd.DataFrame, list[str]]:
    """Return whichever of ``category`` and ``scene`` a manifest or the names give, a row a name, and notes.

    Names count only if some scene has several pictures: ``random_dots.png`` alone is no edit.

    Raises
    ------
    InputError
        If the manifest cannot be read, or lists none of the pictures.
    """
    if manifest is not None:
        return _from_manifest(read_table(manifest, "the manifest"), names, source)
    if any("_uglifier" in name or "random_" in name for name in names):
        named = _from_names(names)
        if named["scene"].duplicated().any():
            return named, []
    return pd.DataFrame(index=range(len(names))), []


def read_labels(
    table: Table, layout: Layout, names: Sequence[str], manifest: Table | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the labels of a table with a row for each of ``names``. Its columns go before the names."""
    labels, notes = picture_labels(names, manifest, table.name)
    if manifest is not None:
        return labels, notes
    if layout.kind == "msc":
        labels = _from_names(names)
        if (flagged := _from_flags(table)) is not None:
            by_a_person = np.isin(flagged, ("beautified", "uglified")) & (labels["category"] == UNKNOWN)
            if len(differing := np.array(names, object)[~by_a_person & (flagged != labels["category"])]):
                notes.append(f"The flags are followed where they contradict the names: {listing(differing)}.")
            labels["category"] = flagged
    return labels.assign(**_from_columns(table, layout.category, layout.scene)), notes
