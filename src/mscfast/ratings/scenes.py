"""Which pictures are edits, and of what: from MSC's names and flags, columns, or a manifest."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.errors import InputError, listing, suggestion
from mscfast.common.files import split_picture_suffix
from mscfast.data import join_names
from mscfast.ratings.columns import CATEGORIES, UNKNOWN
from mscfast.ratings.layout import Layout
from mscfast.tables import Table

_MSC_NAME = re.compile(r"(?P<folder>.*[/\\])?(?P<auto>random_)?(?P<scene>.*?)(?P<edit>_uglifier)?", re.S)
_FLAG_PLACES = {"uglified": 19, "auto-uglified": 21, "beautified": 23}  # columns T, V and X
_SPELLINGS = {name.replace("-", ""): name for name in (*CATEGORIES, UNKNOWN)} | {
    "unmodified": "original",
    "": UNKNOWN,
}


def _parse(name: str) -> tuple[str, str]:
    """Return the category and scene that a file name shows. It does not tell beautified from uglified."""
    parts = _MSC_NAME.fullmatch(split_picture_suffix(name)[0])
    assert parts  # every part is optional
    category = "auto-uglified" if parts["auto"] else UNKNOWN if parts["edit"] else "original"
    return category, (parts["folder"] or "") + parts["scene"]


def scene_of(name: str) -> str:
    """Return the scene of an MSC file name: the name of its original, without the suffix.

    Examples
    --------
    >>> [scene_of(name) for name in ("12.jpg", "12_uglifier.jpg", "random_12.jpg", "a/random_12.jpg")]
    ['12', '12', '12', 'a/12']
    """
    return _parse(name)[1]


def _from_names(names: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame([*map(_parse, names)], columns=["category", "scene"])


def read_labels(
    table: Table, layout: Layout, rows: NDArray[np.intp], names: NDArray[np.object_], manifest: Table | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return whichever of the columns ``category`` and ``scene`` are known for these images, and notes."""
    if manifest is not None:
        return _from_manifest(manifest, names, table.name)
    notes = []
    labels = _from_columns(table, layout.category, layout.scene).iloc[rows].reset_index(drop=True)
    if layout.kind == "msc" or any("_uglifier" in name or "random_" in name for name in names):
        named = _from_names(names)
        if layout.kind == "msc" and (flagged := _from_flags(table)) is not None:
            agree = (flagged == named["category"]) | (
                np.isin(flagged, CATEGORIES[1:3]) & (named["category"] == UNKNOWN)
            )
            if not agree.all():
                notes.append(
                    f"The flags are followed where they contradict the names: {listing(names[~agree])}."
                )
            named["category"] = flagged
        if layout.kind == "msc" or named["scene"].duplicated().any():
            labels = named.assign(**{column: labels[column] for column in labels.columns})
    return labels, notes


def _from_flags(table: Table) -> NDArray[np.str_] | None:
    if len(table.columns) <= max(_FLAG_PLACES.values()) and not all(map(table.find, _FLAG_PLACES)):
        return None
    flags = [
        table.numbers(table.find(name) or table.columns[place]) > 0 for name, place in _FLAG_PLACES.items()
    ]
    for row in np.flatnonzero(np.sum(flags, axis=0) > 1)[:1]:
        raise InputError(f"{table.where(row)}: the image is flagged as more than one kind of edit.")
    return np.select(flags, [*_FLAG_PLACES], "original")


def _from_columns(table: Table, category: str | None, scene: str | None) -> pd.DataFrame:
    """Unless they are named, columns count only where they speak of edits, not of "forest" or "indoor"."""
    labels = pd.DataFrame(index=range(len(table)))
    if column := category or table.find("category"):
        written = pd.Series(table.text(column))
        known = written.map(
            {text: _SPELLINGS.get(re.sub(r"[\s_-]", "", text.casefold())) for text in set(written)}
        )
        if category or known.isin(CATEGORIES).any():
            for row in np.flatnonzero(known.isna())[:1]:
                raise InputError(
                    f"{table.where(row, column)}: {written[row]!r} is no category. "
                    f"{suggestion(written[row], CATEGORIES)}"
                )
            labels["category"] = known
            scene = scene or table.find("scene")
    if scene or ("category" not in labels and table.find("objective") and (scene := table.find("scene"))):
        labels["scene"] = table.text(scene)
    return labels


def _from_manifest(manifest: Table, names: NDArray[np.object_], votes: str) -> tuple[pd.DataFrame, list[str]]:
    listed = manifest.text(manifest.column("image"))
    labels = _from_columns(manifest, manifest.column("category"), None)
    if "scene" not in labels:
        labels["scene"] = _from_names(listed)["scene"]
    join = join_names(names, listed, (votes, manifest.name))
    if not len(join.left):
        raise InputError(f"{manifest.name} lists none of the images of {votes}, such as {names[0]!r}.")
    labels = labels.iloc[join.right].set_axis(pd.Index(join.left)).reindex(range(len(names)))
    absent = f"{manifest.name} lacks {len(join.only_left):,} of the images: {listing(join.only_left)}."
    return labels.fillna({"category": UNKNOWN, "scene": ""}), [absent] if join.only_left else []
