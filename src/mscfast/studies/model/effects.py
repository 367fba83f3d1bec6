"""A model's means along its predictors, for the effect plots, and the differences between levels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mscfast.mixed import MixedModel, OrdinalModel
from mscfast.mixed.links import LINKS
from mscfast.mixed.means import factor_levels

MOST_EFFECTS = 12
MOST_LEVELS = 20  # of a factor that is plotted, or whose levels are compared
_MOST_COLUMNS = 3
_POINTS = 25


class Effect(NamedTuple):
    """The marginal means along one column, within each level of up to two others that it interacts with.

    ``means`` is indexed by ``columns``. The first is a line of many values if ``continuous``, and other
    numbers are held at their mean and one SD to either side. For ordered answers and one column,
    ``probabilities`` has the same rows, and a column for each answer.
    """

    columns: tuple[str, ...]
    continuous: bool
    means: pd.DataFrame
    probabilities: pd.DataFrame | None


def column_sets(model: MixedModel) -> list[tuple[str, ...]]:
    """Return the columns of each term that no other term contains."""
    products = model._fit.design.formula.fixed
    sets = [tuple(dict.fromkeys(name for part in product for name in part.columns)) for product in products]
    distinct = {frozenset(names): names for names in sets if names}
    return [names for key, names in distinct.items() if not any(key < other for other in distinct)]


def effects(model: MixedModel) -> list[Effect]:
    """Return the first `MOST_EFFECTS` effects that a plot can show."""
    design, found = model._fit.design, []
    levels = factor_levels(design)
    shown = [
        names
        for names in column_sets(model)
        if len(names) <= _MOST_COLUMNS and all(len(levels[name] or ()) <= MOST_LEVELS for name in names)
    ]
    for names in shown[:MOST_EFFECTS]:
        columns = sorted(names, key=lambda name: -len(levels[name] or range(MOST_LEVELS + 1)))
        at: dict[str, object] = {}
        for name in (name for name in columns if levels[name] is None):
            values = design.columns[name].astype(float)
            spread = (values.mean() + values.std() * np.array([-1, 0, 1])).clip(values.min(), values.max())
            at[name] = np.linspace(values.min(), values.max(), _POINTS) if name == columns[0] else spread
        means, probabilities = model.marginal_means(columns, at=at), None
        if isinstance(model, OrdinalModel) and len(columns) == 1:
            cuts = model._fit.cuts - model._fit.cuts.mean()  # as the means are measured
            table = LINKS[model.family].probabilities(cuts, means["estimate"].to_numpy())
            probabilities = pd.DataFrame(table, means.index, model.answers)
        found.append(Effect(tuple(columns), columns[0] in at, means, probabilities))
    return found


def comparisons(model: MixedModel) -> pd.DataFrame:
    """Return the differences between the levels of each factor, by ``factor`` and ``contrast``."""
    design = model._fit.design
    variables = (part for product in design.formula.fixed for part in product)
    factors = {part.columns[0]: design.codings[part.name].levels for part in variables}
    tables = {
        name: model.pairwise(name)
        for name, levels in factors.items()
        if levels is not None and len(levels) <= MOST_LEVELS
    }
    return pd.concat(tables, names=["factor"]) if tables else pd.DataFrame()
