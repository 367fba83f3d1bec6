"""Reading a study's ratings, and joining its QIP table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mscfast import data, qip, ratings
from mscfast.common.checks import Indices
from mscfast.common.errors import InputError
from mscfast.common.options import spelled
from mscfast.tables import TableLike, read_table
from mscfast.tables.write import read_record

Names: TypeAlias = str | Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The arguments of `explain_ratings` that name columns."""

    response: str
    attributes: Names | None = None
    rater: Names | None = None
    item: Names | None = None
    factor: str | None = None
    groups: Mapping[str, Names] = field(default_factory=dict)


@dataclass(frozen=True)
class Inputs:
    """A study's tables, as they were read.

    Attributes
    ----------
    properties : DataFrame
        The QIPs of each of the trials' pictures, in their order. It has no columns if there is no QIP table.
    rows : array
        The trials whose picture is in the QIP table, if there is one.
    digests, paths
        Each table's SHA-256 by its name, and their files.
    notes : tuple of str
        What the readers remarked.
    measuring : dict or None
        See `measuring_of`.
    """

    trials: data.Trials
    properties: pd.DataFrame
    rows: Indices
    digests: Mapping[str, str]
    paths: tuple[Path, ...]
    notes: tuple[str, ...]
    measuring: Mapping[str, Any] | None


def read_inputs(source: Any, columns: Columns, qips: TableLike | None = None, **reading: Any) -> Inputs:
    """Read the ratings, with these keywords of `mscfast.ratings.read_trials`, and join any QIPs."""
    if qips is None:
        trials = _read_trials(source, columns, None, reading)
        rows, notes = np.arange(len(trials)), tuple(trials.notes)
        return Inputs(trials, pd.DataFrame(), rows, trials.inputs, trials.paths, notes, {"as_stored": False})
    table = read_table(qips, "the QIP table")
    properties = qip.read_qips(table)
    trials = _read_trials(source, columns, properties.index, reading)
    joined = data.join_pictures(trials.images.texts, properties, (trials.name, table.name))
    return Inputs(
        trials=trials,
        properties=joined.frame,
        rows=np.flatnonzero(joined.found[trials.images.codes]),
        digests={**trials.inputs, table.name + " (QIPs)" * (table.name in trials.inputs): table.digest},
        paths=(*trials.paths, *([Path(qips).resolve()] if isinstance(qips, str | PathLike) else [])),
        notes=(*trials.notes, *properties.attrs["notes"], *joined.notes),
        measuring=measuring_of(qips, properties),
    )


def _read_trials(
    source: Any, columns: Columns, pictures: pd.Index | None, reading: dict[str, Any]
) -> data.Trials:
    roles = {"rater": columns.rater, "image": columns.item}
    if "rating" in reading:
        raise InputError(f"Name the column of ratings with {spelled('response')}.")
    named: dict[str, Any] = {
        role: name_list(names) for role, names in roles.items() if names is not None and len(names)
    }
    uses = [
        *filter(None, [columns.factor]),
        *([] if columns.attributes is None else name_list(columns.attributes)),
    ]
    return ratings.read_trials(
        source,
        rating=str(columns.response),
        pictures=pictures,
        need_image=pictures is not None,
        uses=uses,
        **reading | named,
    )


def name_list(given: Names) -> list[str]:
    """Return one name, or several, as a list without repeats."""
    names = [str(name) for name in dict.fromkeys([given] if np.isscalar(given) else given)]
    if not names:
        raise InputError("A list of columns is empty.")
    return names


def measuring_of(source: TableLike, properties: pd.DataFrame) -> dict[str, Any] | None:
    """Return ``as_stored`` and any known ``parameters``, or None for the early toolbox's own definitions.

    ``properties`` is what `mscfast.qip.read_qips` made of ``source``.
    """
    headers = properties.attrs.get("headers")
    if headers == "early":
        return None
    record = read_record(source) if isinstance(source, str | PathLike) else None
    if record and record["kind"] == "qips" and isinstance(record.get("parameters"), dict):
        return {"as_stored": bool(record.get("as_stored")), "parameters": record["parameters"]}
    return {"as_stored": headers == "toolbox"}
