"""Which columns are a study's attributes."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from mscfast import data
from mscfast.common.checks import Floats, Indices
from mscfast.common.display import Omission
from mscfast.common.errors import InputError, listing, suggestion
from mscfast.common.options import spelled
from mscfast.studies.attributes.reading import Inputs, Names, name_list
from mscfast.tables.table import header_key

MAX_ATTRIBUTES = 2000
MOST_EMPTY = 0.95
"""An attribute that lacks a larger share of its values is left out even if it was named."""


@dataclass(frozen=True)
class Attribute:
    """A column of the ratings, with a value for each trial, or a QIP, with one for each picture."""

    values: Floats
    picture_of: Indices | None = None

    def at(self, rows: Indices) -> Floats:
        """Return its values for these trials."""
        return self.values[rows if self.picture_of is None else self.picture_of[rows]]


def choose_attributes(
    inputs: Inputs, named: Names | None, taken: set[str], omissions: list[Omission]
) -> dict[str, Attribute]:
    """Return the named attributes, or else the default ones. ``taken`` are the columns with other roles."""
    trials = inputs.trials
    joined = {
        str(name): Attribute(column.to_numpy(np.float64), trials.images.codes)
        for name, column in inputs.properties.items()
    }
    if named is None:
        return informative(_default_attributes(trials, taken, joined, omissions), inputs.rows, 0.5, omissions)
    attributes = _named_attributes(trials, taken, joined, name_list(named))
    return informative(attributes, inputs.rows, MOST_EMPTY, omissions)


def among(name: str, known: list[str]) -> str:
    """Return the known name that this one means."""
    found = name if name in known else next((k for k in known if header_key(k) == header_key(name)), None)
    if found is None:
        raise InputError(f"{name!r} is not among the attributes. {suggestion(name, known)}")
    return found


def _default_attributes(
    trials: data.Trials, taken: set[str], joined: dict[str, Attribute], omissions: list[Omission]
) -> dict[str, Attribute]:
    attributes, left_out = {}, defaultdict(list)
    for name in (name for name in trials.source.columns if name not in taken):
        if reason := data.why_no_attribute(trials, name):
            left_out[reason].append(name)
        else:
            attributes[name] = Attribute(trials.numbers(name))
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
    trials: data.Trials, taken: set[str], joined: dict[str, Attribute], names: list[str]
) -> dict[str, Attribute]:
    """Return the named columns. A QIP goes before a column of the ratings that has the same name."""
    attributes, table = {}, trials.source
    for name in names:
        is_qip = header_key(name) in map(header_key, joined) or (joined and not table.find(name))
        found = among(name, [*joined, *table.columns]) if is_qip else table.column(name)
        if found in taken:
            raise InputError(f"{found!r} is the response, rater, item or factor, so it is no attribute.")
        attributes[found] = joined[found] if is_qip else Attribute(trials.numbers(found))
    return attributes


def informative(
    attributes: dict[str, Attribute], rows: Indices, most_empty: float, omissions: list[Omission]
) -> dict[str, Attribute]:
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
