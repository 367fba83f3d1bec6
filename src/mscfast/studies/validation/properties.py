"""Joining a rated set with its image properties."""

import pandas as pd

from mscfast.common.errors import InputError, listing, suggestion
from mscfast.data import join_names
from mscfast.qip import FAMILIES, read_qips
from mscfast.ratings import FIT_COLUMNS
from mscfast.studies.validation.sets import RatedSet
from mscfast.tables import TableLike, read_table


def join_qips(rated: RatedSet, source: TableLike, metrics: list[str] | None, *, shared: bool) -> None:
    """Give a set its image properties. With ``shared``, it takes those of ``metrics`` that it has."""
    table = read_table(source, "the table of properties")
    votes, layout = next(iter(rated.inputs)), rated.scores.layout
    in_one_table = table.digest == rated.inputs[votes]
    qips = read_qips(table, image=next(iter(layout.image), None) if in_one_table else None)
    rated.notes += qips.attrs["notes"]
    if in_one_table:
        own = [*layout.counts, layout.score, layout.total, layout.scene, *FIT_COLUMNS]
        qips = qips.drop(columns=own, errors="ignore")
    else:
        rated.inputs[table.name if table.name != votes else f"{table.name} (properties)"] = table.digest
    if shared:
        if absent := [name for name in metrics or () if name not in qips]:
            rated.notes.append(f"{table.name} lacks {listing(absent)}.")
        qips = qips.filter(metrics or [])
    else:
        qips = qips[_chosen(qips, metrics, table.name)]

    join = join_names(rated.table["image"], qips.index, (votes, table.name))
    if not len(join.left):
        raise InputError(
            f"No image of {votes} (such as {rated.table['image'][0]!r}) is named in {table.name} "
            f"(such as {qips.index[0]!r})."
        )
    rated.unmatched = {"no properties": join.only_left, "no score": join.only_right}
    if join.only_right:
        rated.notes.append(f"{len(join.left):,} of the {len(qips):,} images in {table.name} are rated.")
    if join.only_left:
        rated.notes.append(
            f"{len(join.only_left):,} rated images are not in {table.name}, and count only where properties "
            f"are not needed: {listing(join.only_left, 5)}."
        )
    qips = _without_empty(qips.iloc[join.right].set_axis(pd.Index(join.left)), rated.notes)
    rated.qips = qips if len(qips.columns) else None


def _without_empty(qips: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the columns that have no values, and note those with gaps or without variation."""
    gaps = qips.isna().sum()
    if len(empty := gaps.index[gaps == len(qips)]):
        notes.append(f"Left out for having no values: {listing(empty)}.")
        qips, gaps = qips.drop(columns=empty), gaps.drop(empty)
    if gaps.any():
        counted = listing(f"{name} {count:,}" for name, count in gaps[gaps > 0].items())
        notes.append(f"Missing values are dropped for each property alone: {counted}.")
    if len(constant := qips.columns[qips.min() == qips.max()]):
        notes.append(f"Constant, and so without statistics: {listing(constant)}.")
    return qips


def _chosen(qips: pd.DataFrame, metrics: list[str] | None, name: str) -> list[str]:
    if metrics is None:
        return [column for column in qips.columns if column not in FAMILIES["size"]]
    wanted: set[str] = set()
    for metric in metrics:
        if not (present := set(FAMILIES.get(metric, [metric])) & set(qips.columns)):
            raise InputError(f"{name} has no property {metric!r}. {suggestion(metric, qips.columns)}")
        wanted |= present
    return [column for column in qips.columns if column in wanted]
