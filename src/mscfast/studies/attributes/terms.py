"""Raters and the factor in a model: as random terms, or as predictors."""

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats, Indices
from mscfast.studies.attributes.design import Design

PREDICTOR_ROLES = ("rater", "factor")
_ALL = slice(None)
_FOLDS = 5
_PRIOR_ROWS = 5


def term_name(design: Design, role: str) -> str:
    """Return a grouping's name in a mixed model, where a colon would mean an interaction."""
    return design.groupings[role].name.replace(":", "_")


def group_frame(design: Design) -> pd.DataFrame:
    """Return the codes of every grouping, under the terms' names."""
    return pd.DataFrame({term_name(design, role): group.codes for role, group in design.groupings.items()})


def random_terms(design: Design, rows: Indices | slice = _ALL) -> dict[str, str]:
    """Return the random terms whose variances these rows can tell apart, by role ("interaction" is one)."""
    codes = {role: pd.factorize(grouping.codes[rows])[0] for role, grouping in design.groupings.items()}
    names = {role: term_name(design, role) for role in codes}
    if "rater" in codes and "factor" in codes:
        codes["interaction"] = pd.factorize(codes["rater"] * len(design.y) + codes["factor"])[0]
        names["interaction"] = f"{names['rater']}:{names['factor']}"
    kept: list[str] = []
    for role in (role for role in ("rater", "factor", "interaction", "item", "scene") if role in codes):
        # Codes go by first appearance, so two terms with the same groups have equal codes.
        is_new = not any(np.array_equal(codes[role], codes[other]) for other in kept)
        if is_new and 1 <= codes[role].max() < len(codes[role]) - 1:
            kept.append(role)
    return {role: names[role] for role in kept}


def encode_levels(codes: Indices, y: Floats, train: Indices) -> Floats:
    """Give each row its level's mean response among the ``train`` rows, in their standard deviations.

    Means are shrunk towards 0, which an unseen level gets. A training row's value comes from the other
    folds of the training rows: if it held the row's own response, a model would trust it too much.
    """
    scores = (y[train] - y[train].mean()) / (y[train].std() or 1.0)
    folds = np.empty(len(train), dtype=np.intp)
    folds[np.argsort(codes[train], kind="stable")] = np.arange(len(train)) % _FOLDS
    cells, shape = codes[train] * _FOLDS + folds, (codes.max() + 1, _FOLDS)
    sums = np.bincount(cells, scores, shape[0] * _FOLDS).reshape(shape)
    counts = np.bincount(cells, minlength=shape[0] * _FOLDS).reshape(shape)
    sums_all, counts_all = sums.sum(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True)
    values: Floats = (sums_all / (counts_all + _PRIOR_ROWS))[codes, 0]
    values[train] = ((sums_all - sums) / (counts_all - counts + _PRIOR_ROWS))[codes[train], folds]
    return values.round(2)  # few distinct values keep the forest on its histograms
