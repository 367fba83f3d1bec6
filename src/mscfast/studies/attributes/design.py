"""From the user's tables to the arrays that the study works on."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast import qip
from mscfast.common.checks import Floats, Indices
from mscfast.common.errors import InputError, listing, suggestion
from mscfast.data import join_names
from mscfast.ratings import scene_of
from mscfast.studies.attributes.columns import PICTURE_HEADERS, likely_grouping, why_no_attribute
from mscfast.tables import Table, TableLike, read_table
from mscfast.tables.table import header_key

MIN_ROWS = 20
MAX_ATTRIBUTES = 2000

Names = str | Sequence[str]


@dataclass(frozen=True)
class Grouping:
    """Rows that share a label. Codes go by first appearance, so renaming the levels changes none."""

    name: str
    codes: Indices
    labels: tuple[str, ...]

    @property
    def repeats(self) -> bool:
        """Whether any level has several rows."""
        return len(self.labels) < len(self.codes)


@dataclass(frozen=True)
class Design:
    """The complete rows of a study.

    ``groupings`` has those of "rater", "item", "scene" and "factor" that the table has. ``unnamed`` maps
    "rater" or "item" to a column that looks like one but was not named. ``shuffled_together`` maps a group's
    name to positions among the attributes. ``inputs`` has each table's hash, and ``paths`` their files.
    """

    response: str
    attributes: tuple[str, ...]
    x: Floats
    y: Floats
    groupings: Mapping[str, Grouping]
    unnamed: Mapping[str, str]
    shuffled_together: Mapping[str, list[int]]
    dropped: tuple[str, ...]
    inputs: Mapping[str, str]
    paths: tuple[Path, ...]

    def digest(self) -> str:
        """Return a hash of every number that a model sees."""
        arrays = [self.x, self.y, *(grouping.codes for grouping in self.groupings.values())]
        described = repr((self.x.shape, list(self.groupings), dict(self.shuffled_together))).encode()
        return hashlib.sha256(b"".join([described, *(array.tobytes() for array in arrays)])).hexdigest()


def read_design(
    source: TableLike,
    response: str,
    attributes: Names | None,
    roles: Mapping[str, Names | None],
    qips: TableLike | None,
    groups: Mapping[str, Names],
) -> Design:
    """Read the table, join the QIPs, choose the attributes and drop incomplete rows."""
    table = read_table(source)
    response = table.column(response)
    columns = {role: [table.column(name) for name in _names(given)] for role, given in roles.items() if given}
    if "item" not in columns and (picture := _picture_column(table, needed=qips is not None)):
        columns["item"] = [picture]
    taken = _check_roles(response, columns)
    labels = {role: _labels(table, names) for role, names in columns.items()}
    if "item" in labels and (scenes := _scenes(table, labels["item"])) is not None:
        labels["scene"], columns["scene"] = scenes, [f"{'+'.join(columns['item'])} scene"]

    dropped: list[str] = []
    inputs = {table.name: table.digest}
    rows = np.ones(len(table), dtype=bool)
    properties = pd.DataFrame(index=range(len(table)))
    if qips is not None:
        measured = read_table(qips, "the QIP table")
        inputs[measured.name + " (QIPs)" * (measured.name in inputs)] = measured.digest
        properties, rows = _joined(table, labels["item"], measured, dropped)

    if attributes is None:
        values = _default_attributes(table, taken, properties, rows, dropped)
    else:
        values = _named_attributes(table, taken, properties, _names(attributes))
    y = table.numbers(response)
    gaps = {name: np.isnan(column) for name, column in {response: y, **values}.items()}
    gaps |= {"+".join(columns[role]): labels[role] == "" for role in labels if role != "scene"}
    rows = _complete_rows(table, rows, gaps, dropped)
    values = _varying({name: column[rows] for name, column in values.items()}, dropped)
    if np.ptp(y[rows]) == 0:
        raise InputError(f"{response!r} has the same value in every row, so there is nothing to explain.")

    unnamed = {role: likely_grouping(table, role, taken) for role in ("rater", "item") if role not in columns}
    return Design(
        response=response,
        attributes=tuple(values),
        x=np.column_stack(list(values.values())),
        y=y[rows],
        groupings={role: _grouping("+".join(columns[role]), labels[role][rows]) for role in labels},
        unnamed={role: column for role, column in unnamed.items() if column},
        shuffled_together={
            str(name): [list(values).index(_among(member, list(values))) for member in _names(members)]
            for name, members in groups.items()
        },
        dropped=tuple(dropped),
        inputs=inputs,
        paths=tuple(Path(given).resolve() for given in (source, qips) if isinstance(given, str | PathLike)),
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


def _check_roles(response: str, columns: Mapping[str, list[str]]) -> set[str]:
    """Return the columns that have a role."""
    seen = {frozenset([response]): "response"}
    for role, names in columns.items():
        other = "response" if response in names else seen.setdefault(frozenset(names), role)
        if other != role:
            raise InputError(f"{listing(map(repr, names))} cannot be both the {other} and the {role}.")
    return set().union(*seen)


def _picture_column(table: Table, needed: bool) -> str | None:
    """Return the column that stands in for an unnamed item: QIPs are joined on it, or it has scenes."""
    picture = table.find(*PICTURE_HEADERS)
    if picture is None and needed:
        raise InputError(f"Name the column of {table.name} that holds the pictures' names, with --item.")
    return picture if picture and (needed or _scenes(table, table.text(picture)) is not None) else None


def _labels(table: Table, names: list[str]) -> NDArray[np.object_]:
    """Return each row's label, which is empty if any part of it is."""
    if len(names) == 1:
        return table.text(names[0])
    parts = zip(*(table.text(name) for name in names), strict=True)
    escaped = ([part.replace("/", "//") for part in row] for row in parts)
    return np.array([" / ".join(row) if all(row) else "" for row in escaped], dtype=object)


def _scenes(table: Table, items: NDArray[np.object_]) -> NDArray[np.object_] | None:
    """Return each row's scene, as ``mscfast fit`` wrote it or as an MSC name gives it, if items share any."""
    codes, names = pd.factorize(items)
    scenes = np.array([scene_of(name) for name in names], dtype=object)[codes]
    if table.find("mu") and (written := table.find("scene")):
        scenes = np.where(table.text(written) == "", scenes, table.text(written))
    return scenes if len(set(scenes)) < len(names) else None


def _grouping(name: str, labels: NDArray[np.object_]) -> Grouping:
    codes, levels = pd.factorize(labels)
    return Grouping(name, codes, tuple(levels))


def _joined(
    table: Table, items: NDArray[np.object_], measured: Table, dropped: list[str]
) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
    """Return the QIPs of each row's item, and which rows have any."""
    properties = qip.read_qips(measured)
    dropped += properties.attrs["notes"]
    codes, names = pd.factorize(items)
    join = join_names(names, properties.index, (table.name, measured.name))
    if not len(join.left):
        raise InputError(
            f"No picture of {table.name} ({listing(names, 3)}) is in {measured.name} "
            f"({listing(properties.index, 3)})."
        )
    rows = np.isin(codes, join.left)
    if join.only_left:
        dropped.append(
            f"{len(join.only_left):,} of {len(names):,} pictures ({(~rows).sum():,} rows) are not in "
            f"{measured.name}: {listing(join.only_left)}."
        )
    if join.only_right:
        dropped.append(
            f"{len(join.only_right):,} of the {len(properties):,} pictures in {measured.name} have no "
            f"rating: {listing(join.only_right)}."
        )
    return properties.iloc[join.right].set_axis(join.left).reindex(codes), rows


def _default_attributes(
    table: Table, taken: set[str], properties: pd.DataFrame, rows: NDArray[np.bool_], dropped: list[str]
) -> dict[str, Floats]:
    values: dict[str, Floats] = {}
    left_out = defaultdict(list)
    for name in (name for name in table.columns if name not in taken):
        if reason := why_no_attribute(table, name):
            left_out[reason].append(name)
        else:
            values[name] = table.numbers(name)
    if both := [name for name in properties if name in values or name in taken]:
        raise InputError(f"Both tables have {listing(map(repr, both))}. Rename it, or use --attributes.")
    values |= {str(name): properties[name].to_numpy(np.float64) for name in properties}
    for name in [name for name, column in values.items() if np.isnan(column[rows]).mean() > 0.5]:
        left_out["mostly empty"].append(name)
        del values[name]
    dropped += [f"Not used as attributes ({why}): {listing(names, 50)}." for why, names in left_out.items()]
    return values


def _named_attributes(
    table: Table, taken: set[str], properties: pd.DataFrame, names: list[str]
) -> dict[str, Floats]:
    """Return the named columns. A QIP goes before a column of the ratings that has the same name."""
    measured = [str(name) for name in properties]
    values = {}
    for name in names:
        if header_key(name) in map(header_key, measured) or (measured and not table.find(name)):
            found = _among(name, measured + table.columns)
            values[found] = properties[found].to_numpy(np.float64)
        else:
            found = table.column(name)
            values[found] = table.numbers(found)
        if found in taken:
            raise InputError(f"{found!r} is the response, rater, item or factor, so it is no attribute.")
    return values


def _complete_rows(
    table: Table, rows: NDArray[np.bool_], gaps: Mapping[str, NDArray[np.bool_]], dropped: list[str]
) -> NDArray[np.bool_]:
    complete: NDArray[np.bool_] = rows & ~np.any(list(gaps.values()), axis=0)
    counts = sorted(((int(gap[rows].sum()), name) for name, gap in gaps.items()), key=lambda pair: -pair[0])
    where = listing(f"{name} ({count:,})" for count, name in counts if count)
    if complete.sum() < MIN_ROWS:
        raise InputError(
            f"{table.name} has {complete.sum()} usable rows, and the study needs {MIN_ROWS}."
            + (f" Values are missing in {where}." if where else "")
        )
    if where:
        dropped.append(f"{(rows & ~complete).sum():,} of {rows.sum():,} rows have a missing value: {where}.")
    return complete


def _varying(values: dict[str, Floats], dropped: list[str]) -> dict[str, Floats]:
    if constant := [name for name, column in values.items() if np.ptp(column) == 0]:
        dropped.append(f"Not used as attributes (constant): {listing(constant, 50)}.")
    varying = {name: column for name, column in values.items() if name not in constant}
    if not varying:
        raise InputError(
            " ".join(["No attribute is left. Name some with --attributes, or --qips.", *dropped])
        )
    if len(varying) > MAX_ATTRIBUTES:
        raise InputError(f"There are {len(varying):,} attributes, and the limit is {MAX_ATTRIBUTES:,}.")
    return varying
