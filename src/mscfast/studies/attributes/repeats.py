"""Rows of attributes that repeat, and so belong to one item although no column says so."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats, Indices
from mscfast.common.display import Omission
from mscfast.studies.attributes.design import Design, Grouping

NAME = "repeated attributes"
_LEAST_LEVELS = 5


def _equal_rows(values: Floats) -> Indices:
    return pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(values), index=False))[0]


def _is_even(codes: Indices) -> bool:
    """Say whether the levels are about equally frequent, as items are and rounded values are not."""
    sizes = np.bincount(codes)
    return bool(sizes.var() <= 1.5 * sizes.mean())


def _repeats(values: Floats) -> Indices | None:
    """Return a code for each set of equal rows, if they repeat more than a short scale explains."""
    codes = _equal_rows(values)
    count = codes.max() + 1
    if not _LEAST_LEVELS <= count <= 0.95 * len(values):
        return None
    if values.shape[1] == 1:
        steps = np.diff(np.unique(values))  # a scale that is in use has few gaps
        return codes if _is_even(codes) and steps.mean() > 2 * steps.min() else None
    by_chance = _equal_rows(np.random.default_rng(0).permuted(values, axis=0)).max() + 1
    # Correlated answers on short scales repeat more than shuffled ones do, but each has few values.
    is_fine = 4 * max(len(pd.unique(column)) for column in values.T) >= count
    allowed = 0.25 if not is_fine else 0.95 if by_chance > 0.99 * len(values) else 0.5
    return codes if count <= allowed * by_chance else None


def _repeats_of_some(values: Floats) -> Indices | None:
    """Look among the columns that could be the item's own, since those of each single rating hide them."""
    coarse = np.array([2 * len(pd.unique(column)) <= len(column) for column in values.T])
    for columns in (coarse & (values % 1 != 0).any(axis=0), coarse):
        if columns.any() and (codes := _repeats(values[:, columns])) is not None and _is_even(codes):
            return codes
    return None


def repeated_rows(design: Design) -> Design:
    """Hold rows with the same attributes out together: as the item if none is named, or else as a scene."""
    item = design.groupings.get("item")
    has_rated = item and item.repeats and design.case_of is None
    if "scene" in design.groupings or has_rated or "item" in design.unnamed.values():
        return design
    codes = _repeats(design.values)
    if codes is None and not item:
        codes = _repeats_of_some(design.values)
    if codes is None:
        return design
    role, grouping = (
        "scene" if item else "item",
        Grouping.of(NAME, codes if design.case_of is None else codes[design.case_of]),
    )
    omission = Omission("attributes", "repeated_rows", {"count": len(grouping.labels), "role": role})
    return replace(
        design, groupings={**design.groupings, role: grouping}, omissions=(*design.omissions, omission)
    )
