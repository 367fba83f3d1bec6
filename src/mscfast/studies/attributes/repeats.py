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


def _repeats(values: Floats) -> Indices | None:
    """Return a code for each set of equal rows, if rows repeat far more than coarse scales make them."""
    fine = (values % 1 != 0).any(axis=0)
    distinct = np.array([len(pd.unique(column)) for column in values.T])
    coarser = 2 * distinct <= len(values)  # an attribute of each single rating would hide the item's own
    for columns in (coarser & fine, coarser):
        if not columns.any():
            continue
        codes = _equal_rows(values[:, columns])
        count = codes.max() + 1
        by_chance = _equal_rows(np.random.default_rng(0).permuted(values[:, columns], axis=0)).max() + 1
        steps = np.diff(np.unique(values[:, columns][:, 0]))
        is_measured = columns.sum() == 1 and np.ptp(steps) > 0.5 * steps.min() and fine[columns].all()
        if _LEAST_LEVELS <= count <= len(values) // 2 and (
            is_measured or (2 * count <= by_chance and 4 * distinct[columns].max() >= count)
        ):
            return codes
    return None


def repeated_rows(design: Design) -> Design:
    """Hold rows with the same attributes out together: as the item if none is named, or else as a scene."""
    item = design.groupings.get("item")
    if "scene" in design.groupings or (item and item.repeats and design.case_of is None):
        return design
    if "item" in design.unnamed.values() or (codes := _repeats(design.values)) is None:
        return design
    grouping = Grouping.of(NAME, codes if design.case_of is None else codes[design.case_of])
    omission = Omission(
        "attributes", "repeated_rows", {"count": len(grouping.labels), "role": "scene" if item else "item"}
    )
    return replace(
        design,
        groupings={**design.groupings, "scene" if item else "item": grouping},
        omissions=(*design.omissions, omission),
    )
