"""Joining a rated set with its image properties."""

from collections.abc import Sequence

import pandas as pd

from mscfast.common.errors import InputError, suggestion
from mscfast.data import join_pictures
from mscfast.qip import FAMILIES, read_qips
from mscfast.ratings import FIT_COLUMNS
from mscfast.studies.validation.sets import RatedSet
from mscfast.tables import Table


def join_qips(rated: RatedSet, table: Table, metrics: Sequence[str] | None, *, shared: bool) -> None:
    """Give a set its image properties. With ``shared``, it takes those of ``metrics`` that it has."""
    votes, layout = rated.scores.name, rated.scores.layout
    in_one_table = table.digest in rated.inputs.values()
    qips = read_qips(table, image=layout.image[0] if in_one_table and layout.image else None)
    rated.reading_notes += qips.attrs["notes"]
    if in_one_table:
        own = [*layout.counts, layout.score, layout.total, layout.scene, *FIT_COLUMNS]
        qips = qips.drop(columns=own, errors="ignore")
    else:
        rated.inputs[f"{table.name} (properties)" if table.name in rated.inputs else table.name] = (
            table.digest
        )
        rated.paths += filter(None, [table.origin.path])
    if shared:
        if absent := [name for name in metrics or () if name not in qips]:
            rated.omit("lacks_properties", table=table.name, properties=absent)
        qips = qips.filter(list(metrics or ()))
    else:
        qips = qips[_chosen(qips, metrics, table.name)]

    joined = join_pictures(rated.table["image"], qips, (votes, table.name))
    rated.unmatched = {"no properties": joined.only_left, "no score": joined.only_right}
    rated.reading_notes += joined.notes
    qips = _without_empty(joined.frame[joined.found], rated)
    rated.qips = qips if len(qips.columns) else None


def _without_empty(qips: pd.DataFrame, rated: RatedSet) -> pd.DataFrame:
    """Drop the columns that have no values, and record those with gaps or without variation."""
    gaps = qips.isna().sum()
    if len(empty := gaps.index[gaps == len(qips)]):
        rated.omit("empty", properties=list(empty))
        qips, gaps = qips.drop(columns=empty), gaps.drop(empty)
    if gaps.any():
        rated.omit("gaps", count=int(gaps.sum()), properties=list(gaps.index[gaps > 0]))
    if len(constant := qips.columns[qips.min() == qips.max()]):
        rated.omit("constant", properties=list(constant))
    return qips


def _chosen(qips: pd.DataFrame, metrics: Sequence[str] | None, name: str) -> list[str]:
    if metrics is None:
        return [column for column in qips.columns if column not in FAMILIES["size"]]
    wanted: set[str] = set()
    for metric in metrics:
        if not (present := set(FAMILIES.get(metric, [metric])) & set(qips.columns)):
            raise InputError(f"{name} has no property {metric!r}. {suggestion(metric, qips.columns)}")
        wanted |= present
    return [column for column in qips.columns if column in wanted]
