"""From the trials and the QIP table to a study's design."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast import data, qip, ratings
from mscfast.common.checks import Floats, Indices
from mscfast.common.display import Omission
from mscfast.common.errors import InputError, listing, suggestion
from mscfast.common.options import spelled
from mscfast.studies.attributes.design import Design, Grouping, Provenance
from mscfast.studies.attributes.gaps import GapFiller
from mscfast.studies.attributes.properties import measuring_of
from mscfast.studies.attributes.repeats import repeated_rows
from mscfast.tables import TableLike, read_table
from mscfast.tables.table import header_key

MIN_ROWS = 20
MAX_ATTRIBUTES = 2000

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
class _Attribute:
    """A column of the ratings, with a value for each trial, or a QIP, with one for each picture."""

    values: Floats
    picture_of: Indices | None = None

    def at(self, rows: Indices) -> Floats:
        return self.values[rows if self.picture_of is None else self.picture_of[rows]]


def read_design(source: Any, columns: Columns, qips: TableLike | None = None, **reading: Any) -> Design:
    """Read the ratings, join the QIPs, choose the attributes and fill their few gaps.

    ``reading`` has the keywords of `mscfast.ratings.read_trials`.
    """
    measured = None if qips is None else read_table(qips, "the QIP table")
    properties = pd.DataFrame() if measured is None else qip.read_qips(measured)
    trials = _read_trials(source, columns, None if measured is None else properties.index, reading)
    provenance = Provenance.of(trials)
    rows, joined = np.arange(len(trials)), {}
    if qips is not None and measured is not None:
        found = data.join_pictures(trials.images.texts, properties, (trials.name, measured.name))
        rows = np.flatnonzero(found.found[trials.images.codes])
        joined = {
            str(name): _Attribute(found.frame[name].to_numpy(np.float64), trials.images.codes)
            for name in properties
        }
        provenance = replace(
            provenance,
            inputs={
                **trials.inputs,
                measured.name + " (QIPs)" * (measured.name in trials.inputs): measured.digest,
            },
            paths=(*trials.paths, *([Path(qips).resolve()] if isinstance(qips, str | PathLike) else [])),
            notes=(*trials.notes, *properties.attrs["notes"], *found.notes),
            measuring=measuring_of(qips, properties),
            measured=tuple(joined),
        )

    omissions: list[Omission] = []
    factor = _factor(trials, columns.factor)
    taken = {*trials.roles.rater, *trials.roles.image, trials.roles.rating, *filter(None, [factor])}
    if columns.attributes is None:
        attributes = _default_attributes(trials, taken, joined, omissions)
    else:
        attributes = _named_attributes(trials, taken, joined, _names(columns.attributes))
    attributes = _informative(attributes, rows, 0.5 if columns.attributes is None else 0.95, omissions)
    rows = _usable_rows(trials, rows, attributes, factor, omissions)
    attributes = _informative(attributes, rows, 0.95, omissions)
    if np.ptp(y := trials.ratings[rows]) == 0:
        raise InputError(
            f"{trials.roles.rating!r} has the same value in every row, so there is nothing to explain."
        )

    groupings = _groupings(trials, factor, rows)
    values, case_of = _by_case(attributes, rows, groupings)
    filler = GapFiller.learn(values)
    if counts := {
        name: int(count)
        for name, count in zip(attributes, np.isnan(values).sum(axis=0), strict=True)
        if count
    }:
        omissions.append(
            Omission("attributes", "filled", {"count": sum(counts.values()), "columns": list(counts)})
        )
    names = list(attributes)
    design = Design(
        response=trials.roles.rating,
        attributes=tuple(names),
        values=filler.filled(values),
        case_of=case_of,
        y=y,
        groupings=groupings,
        unnamed=_unnamed(trials, rows, groupings, {*taken, *names}),
        groups={
            str(name): [names.index(_among(member, names)) for member in _names(members)]
            for name, members in columns.groups.items()
        },
        filler=filler,
        error_variance=_error_variance(trials, rows),
        omissions=tuple(omissions),
        provenance=provenance,
    )
    return repeated_rows(design)


def _read_trials(
    source: Any, columns: Columns, pictures: pd.Index | None, reading: dict[str, Any]
) -> data.Trials:
    roles = {"rater": columns.rater, "image": columns.item}
    if "rating" in reading:
        raise InputError(f"Name the column of ratings with {spelled('response')}.")
    named = {role: _names(names) for role, names in roles.items() if names is not None and len(names)}
    uses = [
        *filter(None, [columns.factor]),
        *([] if columns.attributes is None else _names(columns.attributes)),
    ]
    return ratings.read_trials(
        source,
        rating=str(columns.response),
        pictures=pictures,
        need_image=pictures is not None,
        uses=uses,
        **reading | named,
    )


def _names(given: Names) -> list[str]:
    names = [str(name) for name in dict.fromkeys([given] if np.isscalar(given) else given)]
    if not names:
        raise InputError("A list of columns is empty.")
    return names


def _among(name: str, known: list[str]) -> str:
    found = name if name in known else next((k for k in known if header_key(k) == header_key(name)), None)
    if found is None:
        raise InputError(f"{name!r} is not among the attributes. {suggestion(name, known)}")
    return found


def _factor(trials: data.Trials, name: str | None) -> str | None:
    column = trials.source.column(name) if name else None
    roles = {"response": (trials.roles.rating,), "rater": trials.roles.rater, "item": trials.roles.image}
    if clash := next((role for role, own in roles.items() if own == (column,)), None):
        raise InputError(f"{column!r} cannot be both the {clash} and the factor.")
    return column


def _default_attributes(
    trials: data.Trials, taken: set[str], joined: dict[str, _Attribute], omissions: list[Omission]
) -> dict[str, _Attribute]:
    attributes, left_out = {}, defaultdict(list)
    for name in (name for name in trials.source.columns if name not in taken):
        if reason := data.why_no_attribute(trials, name):
            left_out[reason].append(name)
        else:
            attributes[name] = _Attribute(trials.numbers(name))
    if both := [name for name in joined if name in attributes or name in taken]:
        raise InputError(
            f"Both tables have {listing(map(repr, both))}. Rename it, or give {spelled('attributes')}."
        )
    omissions += [
        Omission("attributes", "no_attribute", {"why": why, "columns": names})
        for why, names in left_out.items()
    ]
    return attributes | joined


def _named_attributes(
    trials: data.Trials, taken: set[str], joined: dict[str, _Attribute], names: list[str]
) -> dict[str, _Attribute]:
    """Return the named columns. A QIP goes before a column of the ratings that has the same name."""
    attributes, table = {}, trials.source
    for name in names:
        is_qip = header_key(name) in map(header_key, joined) or (joined and not table.find(name))
        found = _among(name, [*joined, *table.columns]) if is_qip else table.column(name)
        if found in taken:
            raise InputError(f"{found!r} is the response, rater, item or factor, so it is no attribute.")
        attributes[found] = joined[found] if is_qip else _Attribute(trials.numbers(found))
    return attributes


def _informative(
    attributes: dict[str, _Attribute], rows: Indices, most_empty: float, omissions: list[Omission]
) -> dict[str, _Attribute]:
    """Leave out the attributes that are constant in these rows, or empty in more than a share of them."""
    left_out = defaultdict(list)
    for name, attribute in attributes.items():
        column = attribute.at(rows)
        if np.isnan(column).mean() > most_empty:
            left_out["empty"].append(name)
        elif np.nanmin(column) == np.nanmax(column):
            left_out["constant"].append(name)
    omissions += [Omission("attributes", reason, {"columns": names}) for reason, names in left_out.items()]
    kept = {
        name: one for name, one in attributes.items() if not any(name in names for names in left_out.values())
    }
    if not kept:
        unused = [name for omission in omissions for name in omission.details.get("columns", ())]  # type: ignore[attr-defined]
        raise InputError(
            f"No attribute is left. Name some with {spelled('attributes')}, or give {spelled('qips')}."
            + (f" These are ids, text, constant, empty or the like: {listing(unused, 20)}." if unused else "")
        )
    if len(kept) > MAX_ATTRIBUTES:
        raise InputError(f"There are {len(kept):,} attributes, and the limit is {MAX_ATTRIBUTES:,}.")
    return kept


def _usable_rows(
    trials: data.Trials,
    rows: Indices,
    attributes: dict[str, _Attribute],
    factor: str | None,
    omissions: list[Omission],
) -> Indices:
    """Leave out the rows that lack the factor, or more than half of the attributes."""
    gaps = sum(np.isnan(attribute.at(rows)).astype(np.int16) for attribute in attributes.values())
    unusable: dict[str, NDArray[np.bool_]] = {"few_attributes": np.asarray(gaps > len(attributes) // 2)}
    if factor:
        unusable["no_factor"] = trials.source.text(factor)[rows] == ""
    for reason, marked in unusable.items():
        if marked.any():
            omissions.append(Omission(factor or "", reason, {"count": int(marked.sum()), "total": len(rows)}))
    rows = rows[~np.any(list(unusable.values()), axis=0)]
    if len(rows) < MIN_ROWS:
        raise InputError(f"{trials.name} has {len(rows)} usable rows, and the study needs {MIN_ROWS}.")
    return rows


def _groupings(trials: data.Trials, factor: str | None, rows: Indices) -> dict[str, Grouping]:
    """Return the rater, item, factor and scene of the rows, as far as they are known."""
    groupings = {}
    for role, names, levels in (
        ("rater", trials.roles.rater, trials.raters),
        ("item", trials.roles.image, trials.images),
    ):
        if any(levels.texts):
            groupings[role] = Grouping("+".join(names) or role, levels.codes, tuple(levels.texts)).of_rows(
                rows
            )
    if factor:
        groupings["factor"] = Grouping.of(factor, trials.source.text(factor)[rows])
    if (item := groupings.get("item")) and "scene" in trials.labels:
        scenes = trials.labels["scene"].reindex(item.labels).fillna("")
        scene = Grouping.of(
            "scene", scenes.mask(scenes == "", scenes.index.to_series()).to_numpy()[item.codes]
        )
        if len(scene.labels) < len(item.labels):
            groupings["scene"] = replace(scene, name=f"{item.name} scene")
    return groupings


def _unnamed(
    trials: data.Trials, rows: Indices, groupings: Mapping[str, Grouping], used: set[str]
) -> dict[str, str]:
    """Return the columns that repeat as a rater or an item does, and that no split would keep apart."""
    found = {name: role for name, role in data.groupings(trials).items() if name not in used}
    scene = groupings.get("scene")
    return {
        name: role
        for name, role in found.items()
        if not (scene and scene.is_constant(trials.source.levels(name).codes[rows]))
    }


def _by_case(
    attributes: dict[str, _Attribute], rows: Indices, groupings: Mapping[str, Grouping]
) -> tuple[Floats, Indices | None]:
    """Return the attributes by item, with each row's item, if they all belong to the item. Else by row."""
    item, case_of = groupings.get("item"), None
    if (
        item
        and item.repeats
        and all(one.picture_of is not None or item.is_constant(one.at(rows)) for one in attributes.values())
    ):
        rows, case_of = rows[item.first_rows()], item.codes
    return np.column_stack([attribute.at(rows) for attribute in attributes.values()]), case_of


def _error_variance(trials: data.Trials, rows: Indices) -> float | None:
    """Return the mean squared standard error of the scores, in a table that ``mscfast fit`` wrote."""
    column = trials.source.find("std_error")
    if column is None or header_key(trials.roles.rating) != "mu" or not trials.source.is_numeric(column):
        return None
    errors = trials.source.numbers(column)[rows]
    return float(np.square(errors[np.isfinite(errors)]).mean()) if np.isfinite(errors).any() else None
